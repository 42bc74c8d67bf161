import pandas as pd
import pytest
from turnlens.extract.norms import read_norms
from turnlens.extract.norms.custom import read_lexicon
from turnlens.extract.problems import InputError


@pytest.fixture
def read_ratings(tmp_path):
    def read_text(text, requested=()):
        (tmp_path / "norms.csv").write_text(text, encoding="utf-8")
        table = read_lexicon(tmp_path / "norms.csv", requested)[0]
        return {signal: column.dropna().round(6).to_dict() for signal, column in table.items()}

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "word,valence\ndog,8\nnull,2.5\n",
        "Our ratings\n\nWord;Valence_Mean;Valence_SD\nDog ;8;1,1\n\nNULL;2,5;1,4\n",
        "id\titem\tpos\tV.Mean.Sum\tV.Rat.Sum\n1\tdog\tnoun\t8\t20\n2\tnull\tadj\t2.5\t21\n3\tcat\tnoun\tNA\t0\n",
        "Words,Length,VAL,,\n,,M,SD,N\ndog,3,8,1,30\nnull,4,2.5,1,30\n",
        ",Word,V.Mean.Sum,V.SD.Sum,V.Mean.M,V.Mean.F,V.Mean.Y\n1,dog,8,1,7,9,6\n2,null,2.5,1,2,3,4\n",
        "Word,Wdnum,ValMn,ValSD,Word Frequency\ndog,40,8,1,75\nnull,7,2.5,1,3\n",
        "word,male valence,mean valence\ndog,7,8\nnull,3,2.5\n",
        "word,valence\ndog,8\nnull,2.5\ncat,-99\nhat,.\nmat,999\n",
        "word,valence (1 to 9)\ndog,8\nnull,2.5\ncat,0\n",
        "word,valence\ndog,625\nnull,212.5\ncat,0\n",
        "word,valence\ndog,0.875\nnull,0.1875\n",
        "word,valence\ndog,7\ndog,9\nnull,2.5\n",
        "word,valence\ndog (animal),9\ndog (follow),7\nnull,2.5\nnull (void),1\n",
        "word,valence\ndog,8\nnull,2.5\nTotal,10.5\n",
        "word,valence\ndog,8\nnull,2.5\nMean,5.25\n",
        "word,valence (0 to 16)\ndog,14\nnull,3\n",
        "word,valence (9 to 1)\ndog,2\nnull,7.5\n",
        "word,valence\ndog,0.75\nnull,−0.625\n",
    ],
)
def test_every_layout_gives_the_same_ratings(read_ratings, text):
    assert read_ratings(text) == {"valence": {"dog": 0.75, "null": -0.625}}


def test_total_is_also_a_word(read_ratings):
    assert read_ratings("word,size\ndog,-0.5\ntotal,0.1\n") == {"size": {"dog": -0.5, "total": 0.1}}


def test_ages_in_years_take_the_log_scale(read_ratings):
    assert read_ratings("word,AoA\nmama,2\nboat,6\nlien,18\n") == {
        "age_of_acquisition": {"boat": 0, "lien": 1, "mama": -1}
    }


def test_a_workbook_with_the_word_true(tmp_path):
    pd.DataFrame({"word": [True, "dog"], "arousal": [0.25, -0.5]}).to_excel(tmp_path / "n.xlsx", index=False)
    ratings, _ = read_norms(tmp_path / "n.xlsx", ["true", "dogs", "cat"])
    assert ratings.to_numpy().tolist() == [
        ["dogs", "arousal", -0.5, "lemma"],
        ["true", "arousal", 0.25, "exact"],
    ]


def test_only_an_assumed_scale_is_warned_of(read_ratings, tmp_path):
    read_ratings("word,valence,arousal (1-9),size\ndog,6.5,5,-0.5\ncat,2,5,1\n")
    (warning,) = read_lexicon(tmp_path / "norms.csv")[1]
    assert warning.message.endswith(": valence 1 to 7.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("token,valence\ndog,5\n", "no column named 'word'"),
        ("word,pos\ndog,noun\n", "no column of ratings"),
        ("word,valence\n", "no column of ratings"),
        ("word,valence\ndog,5\ncat,high\n", "line 3: 'high' in the column 'valence' is not a number"),
        ("dog\t0.1\t0.9\nword\t0.5\t0.2\ncat\t0.3\t0.4\n", "no header row"),
        ("dog,7\ncat,3\n", "no header row"),
        ("word,valence_m,valence_f\ndog,5,6\n", "'valence_m', 'valence_f' could each give valence"),
        ("Word,AoA_Kup,AoA_Bird\ndog,5,6\n", "could each give age_of_acquisition"),
        ("word,valence (1 to 7)\ndog,8\n", "line 2: 8 lies outside"),
        ("word,val,valence_mean\ndog,5,6\n", "could each give valence"),
    ],
)
def test_faults_are_named(read_ratings, text, message):
    with pytest.raises(InputError, match=message):
        read_ratings(text)


def test_both_layouts_of_the_glasgow_norms_agree(shared):
    tidy = read_lexicon(shared / "norms/glasgow.csv")[0]
    pd.testing.assert_frame_equal(read_lexicon(shared / "norms/glasgow-publisher-layout.csv")[0], tidy)
    assert {"true", "false"} <= set(tidy.index)
    # As published: 4.200 of 1-9, and 5.455 of 1-7.
    assert tidy.loc["abattoir", ["arousal", "concreteness"]].tolist() == pytest.approx([-0.2, 0.485])


@pytest.mark.parametrize(
    ("header", "requested", "expected"),
    [
        ("OccurTotal,OccurNum,Freq_pm,Rating.Mean,Rating.SD,Dunno", (), ["age_of_acquisition"]),
        ("Bigram,Conc.M,Conc.SD,Unknown,Total,Percent_known,SUBTLEX", (), ["concreteness"]),
        ("mean,sd,n,mean_M,sd_M,mean_F,mean_young", (), ["mean"]),
        ("humor,humor_male,humor_female,fear", (), ["humor", "fear"]),
        (
            "Age of Acquisition (Mean),Valence Mean Total,Valence Mean Women",
            (),
            ["age_of_acquisition", "valence"],
        ),
        (
            "valence,valence_female,frequency",
            ("valence_female", "frequency"),
            ["valence", "valence_female", "frequency"],
        ),
        ("valence_male,valence_female", ("valence_male",), ["valence_male", "valence_female"]),
    ],
)
def test_only_overall_means_become_signals_unless_requested(read_ratings, header, requested, expected):
    cells = ",3" * (header.count(",") + 1)
    assert list(read_ratings(f"Word,{header}\ndog{cells}\n", requested)) == expected


def test_an_unsupported_format_is_named(tmp_path):
    with pytest.raises(InputError, match="LIWC dictionaries are not read"):
        read_lexicon(tmp_path / "categories.dic")
