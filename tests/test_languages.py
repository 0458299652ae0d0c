import errno
import tempfile

import pytest
from samples import STEPS, orders, step_lists, transcript

from procedural import Settings, Source, build
from procedural.backends.models import Models
from procedural.backends.outputs import ModelOutputs
from procedural.core.errors import DiskFullError
from procedural.core.settings import MULTILINGUAL_ENCODER, Evidence
from procedural.stages.screen.language import _identifier, language_warning
from procedural.stages.windows import windows

GERMAN = ["Den Inhalt wiegen", "Einen Karton falten", "Den Deckel mit Klebeband verschließen"]
UNSPACED = {
    "Japanese": "まず箱を組み立てます。次に中身を入れてテープで蓋を閉じます。",
    "Thai": "ก่อนอื่นพับกล่องกระดาษแล้วใส่ของลงไปจากนั้นปิดฝาด้วยเทปและเขียนที่อยู่",
}


def test_one_setting_gives_the_multilingual_encoder():
    assert Settings(encoder="multilingual").encoder == MULTILINGUAL_ENCODER
    assert Settings(language="german") == Settings(language="DE", encoder="multilingual")
    assert Settings(language="en-GB").encoder == Settings().encoder
    assert Settings(language="de", encoder="mine").encoder == "mine"
    with pytest.raises(ValueError, match="unknown language 'Elvish'"):
        Settings(language="Elvish")


def test_sources_that_do_not_suit_the_encoder_are_warned_of(configure):
    graph = build(step_lists(GERMAN, GERMAN), settings=configure())
    assert "German" in graph.notes[0] and "--encoder multilingual" in graph.notes[0]
    assert Models(Settings(encoder=MULTILINGUAL_ENCODER)).is_multilingual
    mostly_english = [transcript(1), *step_lists([*STEPS, "蓋を閉める"])]
    assert not language_warning(mostly_english, ModelOutputs(Models(configure())))


def test_the_language_check_needs_the_temporary_folder_only_once(configure, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    outputs, german = ModelOutputs(Models(configure())), step_lists(GERMAN)
    warning = language_warning(german, outputs)
    _identifier.cache_clear()
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    assert language_warning(german, outputs) == warning
    with pytest.raises(DiskFullError, match="TMPDIR"):
        language_warning(step_lists(GERMAN[1:]), outputs)


@pytest.mark.parametrize("language", UNSPACED)
def test_text_without_spaces_has_short_windows_that_cover_it(language):
    text = UNSPACED[language] * 20
    spans = windows(text, Evidence())
    assert max(stop - begin for begin, stop in spans) <= 32
    assert {at for span in spans for at in range(*span)} == set(range(len(text)))


def test_given_steps_are_found_in_another_language_than_theirs(configure):
    labels = ["Fold a box", "Seal the lid with tape", "Write the address"]
    said = "こんにちは、第{}回です。"
    said += "まず箱を組み立てます。次にテープで蓋を閉じます。最後に住所を書きます。"
    sources = [Source(id=str(n), text=said.format(n)) for n in range(5)]
    settings = configure(encoder="multilingual", summarize={"reword": False})
    graph = build(sources, task="post a parcel", steps=labels, settings=settings)
    assert orders(graph) == {(labels[0], labels[1]), (labels[0], labels[2]), (labels[1], labels[2])}


def test_the_summariser_is_asked_for_the_language(server, served):
    build([transcript(1)], settings=served(language="de", encoder=Settings().encoder))
    assert "in German" in server.prompts[-1]
