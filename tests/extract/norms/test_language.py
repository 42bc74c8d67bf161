import pytest
from turnlens.extract.norms.language import detect_foreign_language


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Was ist dann passiert? Ich habe mit dem Auto gespielt, und es ist kaputt.", "German"),
        ("¿Qué pasó con el juguete? Yo estaba en la casa y se rompió por un lado.", "Spanish"),
        ("Et puis il est tombé dans le jardin avec la balle, je ne sais pas.", "French"),
        ("Что случилось потом? Я играл с машинкой, и она сломалась.", "a language in a non-Latin script"),
        ("And then what happened? I played with the car and it broke.", None),
        ("And he said el perro y la casa es de mi abuela, and I did not know what it was.", None),
        ("monkey apple garden dinner castle pencil button window", None),
        ("la la la da da de de la la", None),
    ],
)
def test_the_language_is_told_by_its_function_words(text, expected):
    assert detect_foreign_language(f"{text} " * 4) == expected
