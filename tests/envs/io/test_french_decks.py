"""Decks in the words of the rulebooks, which are French."""

import pytest

from ludogym import LudogymError, make_setup
from ludogym.envs.setup import game_spec

NAMES = {
    "facestamp": {
        "red eye": ["œil rouge", "oeil rouge", "ŒIL ROUGE", "Yeux rouges", "l'œil rouge", "rouge_oeil", "red œil"],
        "blue ear": ["oreille bleue", "oreilles bleues", "une oreille bleu"],
        "green nose": ["nez vert", "un nez vert", "nez \u2013 vert", "nez verts"],
        "green mouth": ["bouche verte", "bouches vertes"],
        "red eye + blue eye": ["l'œil bleu ou l'œil rouge", "yeux rouges et yeux bleus", "œil rouge+œil bleu"],
        "yellow eye + purple ear + pink nose + brown mouth": [
            "œil jaune & oreille violette & nez rose & bouche marron"
        ],
        "orange mouth": ["bouche orange"],
        "nose joker": ["joker nez", "carte Joker du nez"],
        "eye joker": ["joker de l'œil", "jokers des yeux", "joker d'œil"],
        "blue wink": [
            *(f"clin d{apostrophe}œil bleu" for apostrophe in [*"'\u2019\u2018\u02bc`\u00b4\u2032\uff07 ", ""]),
            *("carte clin d'oeil bleue", "clins d'œil bleus", "clin-d'œil-bleu"),
        ],
        "red pustule": ["pustules rouges", "carte pustule rouge", "boutons rouges"],
    },
    "beffababbo": {
        "gift": ["cadeau", "Paquets Cadeaux", "paquet-cadeau", "paquets surprise", "carte paquet cadeau avec surprise"],
        "expert": ["expert en explosifs", "Experts en explosifs", "experte"],
        "police": ["policier", "policiers", "policière", "carte de police"],
        "bomb 2": ["bombe 2", "paquet bombe 2", "Bombes2", "paquet\u2011bombe 2"],
        "courier 3": ["courrier 3", "coursier 3", "messagers 3"],
        "Santa thief 1": [
            "voleur Père Noël 1",
            "voleur 1 du pere noel",
            "PÈRE-NOËL voleur 1",
            "Pe\u0300re Noe\u0308l thief 1",
        ],
        "Befana thief 2": ["voleur de la Béphane 2", "Befana voleuse 2", "Befana\u2019s thief 2"],
        "Bunny thief 1": ["voleur du Lapin de Pâques 1", "voleurs lapin 1"],
        "Jack thief 2": ["voleur de Jack o'Lantern 2", "Jack O' Lantern voleur 2", "jack-o\u2019-lantern voleur 2"],
    },
}
FILES = {
    "facestamp": (
        "Carte;Quantité\nœil rouge;9\nclin d\u2019œil rouge;3\nTotal général :;12\n",
        {"red eye": 9, "red wink": 3},
    ),
    "beffababbo": ("Nom\tQté\ncadeau\t8\nvoleur du Père Noël 2\t1\n", {"gift": 8, "Santa thief 2": 1}),
}


@pytest.mark.parametrize("game", NAMES)
def test_each_card_reads_in_french(game):
    expected = {typed: name for name, spellings in NAMES[game].items() for typed in spellings}
    assert {typed: game_spec(game).card_name(typed) for typed in expected} == expected


@pytest.mark.parametrize(
    ("game", "names"),
    [
        ("facestamp", ["clin d'œil", "œil", "nez gris", "œil rouge bleu", "œil rouge et", "carte", "joker rouge"]),
        ("beffababbo", ["paquet", "bombe", "bombe -1", "voleur 1", "cadeau bombe 1", "voleur du Père 1", "Lapin"]),
    ],
)
def test_french_that_names_no_single_card_is_refused(game, names):
    for name in names:
        with pytest.raises(LudogymError, match="unknown card"):
            make_setup(game, deck={name: 20})


@pytest.mark.parametrize("game", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_short_french_file_reads_in_every_encoding(tmp_path, game, encoding):
    text, deck = FILES[game]
    for form in (text, f"{text}\n", text.upper(), text.replace("\n", "\r\n")):  # Of odd and even length.
        (tmp_path / "deck.csv").write_bytes(form.encode(encoding))
        assert make_setup(game, deck=tmp_path / "deck.csv").options["deck"] == deck


@pytest.mark.parametrize("header", ["Cartes;Quantite", "Nom de la carte;Nombre d'exemplaires", "CARTE :;Nb."])
@pytest.mark.parametrize("total", ["Totaux", "somme", "Total des cartes"])
def test_french_headings_and_totals(tmp_path, header, total):
    (tmp_path / "deck.csv").write_text(f"{header}\n« cadeau »;7,0\ncard;count\n{total};7", "utf-8")
    assert make_setup("beffababbo", deck=tmp_path / "deck.csv").options["deck"] == {"gift": 7}
    (tmp_path / "deck.csv").write_text(f"{header}\ncadeau;7\n{total};8", "utf-8")
    with pytest.raises(LudogymError, match="the total says 8"):
        make_setup("beffababbo", deck=tmp_path / "deck.csv")


def test_a_card_may_not_be_listed_in_both_languages():
    with pytest.raises(LudogymError, match="'gift' is already listed as 'cadeau'"):
        make_setup("beffababbo", deck={"cadeau": 5, "gift": 5})


def test_options_take_the_characters_french_names():
    options = make_setup("beffababbo", characters=["père noël", "Lapin de Pâques"], first_player="Béphane").options
    assert (options["characters"], options["first_player"]) == (["Santa", "Bunny"], "Befana")
