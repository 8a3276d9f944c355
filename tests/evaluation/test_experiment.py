import json
import logging
import shutil
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest

from flare.errors import FlareError, InputError, ModelError, NotCoveredError, ServerUnavailableError
from flare.evaluation.arms import plan_arms
from flare.evaluation.calibration import calibrate, threshold_for
from flare.evaluation.datasets import Item
from flare.evaluation.experiment import Arm
from flare.evaluation.folder import EvalFolder, Run
from flare.evaluation.plot import svg_plot, text_plot
from flare.evaluation.results import Results
from flare.evaluation.scoring import score
from flare.records import Generation, Token
from flare.settings import Settings
from flare.wiring.evaluation import open_experiment
from tests.evaluation.sets import Answering, experiment_on, make_set

ONCE = Arm(Settings(method="once"))
VERSION_1 = Path(__file__).parent / "version-1"


def reader(request):
    """Knows the answer only with evidence, and only about the mill."""
    if not request.prefix:
        return "It has a ~designer."
    return (
        " So the answer is Leeds."
        if "Search results" in request.messages[-1].content
        else " So the answer is York."
    )


@pytest.fixture
def folder(tmp_path):
    return make_set(tmp_path / "set")


def test_methods_are_compared_and_predictions_kept(folder):
    none, once = experiment_on(folder, Answering(reader)).compare([Arm(Settings(method="none")), ONCE])
    assert (none.value("exact_match"), once.value("exact_match")) == (0, pytest.approx(1 / 3, abs=1e-5))
    assert none.to_dict()["difference_from_once"]["exact_match"]["value"] == pytest.approx(-1 / 3, abs=1e-5)
    assert (once.value("model_calls"), once.value("searches"), once.value("search_rate")) == (2, 1, 0)
    first = json.loads((once.folder / "predictions.jsonl").read_text().splitlines()[0])
    assert (first["id"], first["prediction"], first["exact_match"]) == ("a", "Leeds", 1)
    assert (once.folder / first["trace"]).is_file()


def test_only_what_is_missing_is_written(folder):
    experiment_on(folder, Answering(reader), limit=2).compare([ONCE])
    model = Answering(reader)
    # Neither setting can change what `once` writes.
    experiment_on(folder, model).compare([Arm(Settings(method="once", timeout=9, threshold=0.1))])
    assert len(model.requests) == 2
    experiment_on(folder, model).compare([ONCE], fresh=True)
    assert len(model.requests) == 8


def test_changed_settings_start_another_run(folder, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("flare"), "propagate", True)
    caplog.set_level(logging.INFO, "flare")
    experiment = experiment_on(folder, Answering(reader))
    assert experiment.write(ONCE) != experiment.write(Arm(Settings(method="once", top_k=1)))
    assert "differs from the last: top_k" in caplog.text


def test_a_changed_corpus_starts_another_run(folder):
    arm = Arm(Settings(method="once", corpus=(str(folder / "corpus.jsonl"),)))
    experiment = experiment_on(folder, Answering(reader))
    before = experiment.write(arm)
    (folder / "corpus.jsonl").write_text("{}")
    assert experiment.write(arm) != before


def test_a_killed_item_goes_on_from_its_last_step(folder):
    experiment = experiment_on(folder, Answering(reader), limit=1)
    trace = experiment.write(ONCE).trace(experiment.dataset.items[0])
    lines = trace.read_bytes().splitlines(keepends=True)
    trace.write_bytes(b"".join(lines[:3]) + lines[3][:40])
    model = Answering(reader)
    (outcome,) = experiment_on(folder, model, limit=1).compare([ONCE])
    assert [request.prefix for request in model.requests] == ["It has a designer."]
    assert outcome.value("exact_match") == 1


def test_items_are_written_at_the_same_time(folder):
    meeting = threading.Barrier(3, timeout=60)

    def together(request):
        meeting.wait()
        return reader(request)

    (outcome,) = experiment_on(folder, Answering(together)).compare(
        [Arm(Settings(method="once", concurrency=3))]
    )
    assert outcome.value("model_calls") == 2


def failing_on_the_mill(error):
    def reply(request):
        if request.messages[-1].content.endswith("Mill born?"):
            raise error
        return reader(request)

    return Answering(reply)


@pytest.mark.parametrize(
    ("error", "measure", "retried"), [(ModelError("x"), "failed", 2), (NotCoveredError("x"), "refused", 0)]
)
def test_failures_are_retried_and_refusals_are_not(folder, error, measure, retried):
    (outcome,) = experiment_on(folder, failing_on_the_mill(error)).compare([ONCE])
    assert (outcome.value(measure), outcome.value("exact_match")) == (pytest.approx(1 / 3, abs=1e-5), 0)
    model = Answering(reader)
    experiment_on(folder, model).compare([ONCE])
    assert len(model.requests) == retried


def test_a_dead_server_stops_the_run(folder):
    experiment = experiment_on(folder, failing_on_the_mill(ServerUnavailableError("down")))
    with pytest.raises(ServerUnavailableError):
        experiment.compare([Arm(Settings(method="once", concurrency=2))])


def test_two_processes_cannot_write_one_run(folder):
    def intrude(request):
        with pytest.raises(FlareError, match="Another flare"):
            experiment_on(folder, Answering(reader)).write(ONCE)
        return reader(request)

    model = Answering(intrude)
    experiment_on(folder, model, limit=1).write(ONCE)
    assert model.requests


def test_a_version_1_folder_opens_and_a_newer_one_is_refused(tmp_path):
    folder = EvalFolder(Path(shutil.copytree(VERSION_1, tmp_path / "old")))
    run = Run(next(folder.path.glob("once-*")))
    item = Item("Orley Mill", "Orley Mill")
    assert run.is_done(item)
    assert "Orley Mill" in score("reports", item, run.events(item), None).prediction
    (folder.path / "flare-eval.json").write_text('{"version": 2}')
    with pytest.raises(InputError, match="Upgrade flare"):
        EvalFolder(folder.path)


def test_the_judge_may_not_be_the_checker(folder):
    dataset = experiment_on(folder, Answering(reader)).dataset
    with pytest.raises(InputError, match="cannot both check"):
        open_experiment(
            dataset, [Arm(Settings(checker="models/bart-large-mnli"))], folder, "facebook/bart-large-mnli"
        )


def test_a_preset_gives_way_to_flags_and_leaves_verified_alone():
    flare, verified = plan_arms(Settings(top_k=7), ["flare,verified"], None, "strategyqa", {"top_k": 7})
    assert (flare.settings.threshold, flare.settings.keep_first_search, flare.settings.top_k) == (
        0.4,
        False,
        7,
    )
    assert verified.settings == Settings(top_k=7)


@pytest.mark.parametrize(
    ("methods", "sweep", "preset"),
    [
        (["best"], None, None),
        ([], "0.2,2", None),
        ([], "nan", None),
        (["once"], "0.5", None),
        ([], None, "nq"),
    ],
)
def test_bad_flags(methods, sweep, preset):
    with pytest.raises(InputError):
        plan_arms(Settings(), methods, sweep, preset, {})


def test_a_sweep_plots_quality_against_search_rate(folder):
    outcomes = experiment_on(folder, Answering(reader)).compare(
        plan_arms(Settings(), [], "1,0,0.5", None, {})
    )
    results = Results("set", "short-answer", 3, outcomes, folder, "<model>")
    assert [(p["threshold"], p["search_rate"]) for p in results.to_dict()["sweep"]] == [
        (0, 0),
        (0.5, 0.5),
        (1, 1),
    ]
    (row,) = [line for line in text_plot(results, 51).splitlines() if "|*" in line]
    assert row.endswith(f"|*{'c':>20}{'d':>20}")
    circles = ElementTree.fromstring(svg_plot(results)).findall(".//{*}circle")
    assert [float(circle.get("cx")) for circle in circles] == [70, 70, 315, 560]


@pytest.mark.parametrize(("rate", "under"), [(0, 0), (0.25, 1), (0.5, 2), (0.75, 3), (1, 4)])
def test_the_threshold_has_the_chosen_share_under_it(rate, under):
    confidences = [0.1, 0.5, 0.99991, 0.99993]
    assert sum(value < threshold_for(confidences, rate) for value in confidences) == under


def test_calibration_measures_the_threshold_that_it_gives(folder):
    class Unsure:
        name = "unsure"
        drafts = ((" Orley Mill is a watermill.", -0.5), (" It was built in 1066.", -2.0))

        def generate(self, request):
            return Generation(
                (Token(*self.drafts[bool(request.prefix)]),), "end" if request.prefix else "stop"
            )

    (folder / "questions.jsonl").unlink()
    (folder / "topics.txt").write_text("Orley Mill\n")
    found = calibrate(experiment_on(folder, Unsure()), Settings(method="flare"), 0.5, rounds=3)
    assert (found.threshold, found.doubt_rate, found.search_rate) == (0.37, 0.5, 0.5)
    assert (found.unsupported, found.judged, found.roc_auc.value) == (1, 2, 1)
