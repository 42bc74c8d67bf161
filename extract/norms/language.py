"""Identify text that is not English by its function words, since the default norms rate English."""

import unicodedata
from collections import Counter

from ..words import tokenize_text

_ENGLISH = frozenset(
    """the a an and or but if so of to in on at for with from about i you he she it we they me him her them
    my your his that this there is are was were be do did does have has had can not no yes yeah what
    where when who how why then don't didn't it's that's i'm""".split()  # noqa: SIM905
)
# Words that are also common in English (die, was, a, no, me, in) are left out.
_FUNCTION_WORDS = {
    "German": """der das und ich du er sie es wir ist nicht ein eine zu mit auf dem den dann da ja nein habe
        hast wie wo auch noch mir mich dir aber im hab""",
    "Dutch": """de het een en ik jij je hij zij ze dat niet van op wat ja nee toen ook maar heb zijn er naar
        mij""",
    "French": """le la les un une des et je tu il elle nous vous est pas que qui de du dans avec oui c'est
        j'ai ça""",
    "Spanish": """el la los las un una y yo tú él ella es que qué de del en con por para sí lo se mi pero
        estaba""",
    "Portuguese": """o os um uma e eu você ele ela é que de da em com por para não sim foi meu mas
        na estava""",
    "Italian": """il lo la gli le un una e io tu lui lei è che di da con per non sì cosa ho hai poi
        mi sono""",
    "Swedish, Danish or Norwegian": """och og jag jeg du han hon hun det den en ett et är er inte ikke att på
        med som vad hva hvad ja nej nei så har""",
    "Finnish": """ja ei se että oli mä sä minä sinä hän mitä niin kun mutta sitten joo ne siellä tämä""",
    "Polish": """nie się że na z w co tak jak ja ty ona jest był było ale mi mnie czy potem""",
    "Turkish": """bir ve bu o ben sen ne de da mi mı evet hayır var yok sonra için ama çok bana""",
}
_VOCABULARIES = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}
_MIN_TOKEN_COUNT = 20
_MIN_DISTINCT_WORDS = 5
_MIN_FRACTION = 0.12  # of all tokens; running speech has 0.2 to 0.4
_MIN_RATIO_TO_ENGLISH = 2


def detect_foreign_language(text: str) -> str | None:
    """Return the name of the language of `text` if it is clearly not English, and otherwise None.

    Text with few function words of any language, such as a list of nouns, gives None.

    >>> detect_foreign_language("und dann ist der Hund mit dem Ball weg, ich habe es nicht gesehen " * 2)
    'German'
    """
    frequencies = Counter(tokenize_text(text))
    token_count = frequencies.total()
    if token_count < _MIN_TOKEN_COUNT:
        return None
    if sum(count for word, count in frequencies.items() if _is_non_latin(word)) > token_count / 2:
        return "a language in a non-Latin script"
    counts = {
        language: sum(frequencies[word] for word in words)
        for language, vocabulary in _VOCABULARIES.items()
        if len(words := vocabulary & frequencies.keys()) >= _MIN_DISTINCT_WORDS
    }
    english_count = sum(frequencies[word] for word in _ENGLISH)
    threshold = max(_MIN_FRACTION * token_count, _MIN_RATIO_TO_ENGLISH * english_count)
    return max(
        (language for language in counts if counts[language] > threshold),
        key=counts.__getitem__,
        default=None,
    )


def _is_non_latin(word: str) -> bool:
    return word[0].isalpha() and not unicodedata.name(word[0], "").startswith("LATIN")
