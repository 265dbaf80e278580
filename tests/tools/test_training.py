import itertools
from functools import cache

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from depthwatch.models.loading import load_detector, make_method, metadata_of
from depthwatch.pipeline.analysis import Analysis
from depthwatch.tools.evaluation.carvalho import out_of_bag_importance
from depthwatch.tools.evaluation.comparing import scenes_to_test
from depthwatch.tools.training import classical
from depthwatch.tools.training.export import export
from depthwatch.tools.training.lessons import Lesson, plan_lesson
from depthwatch.tools.training.samples import NOBODY, PERSON, Samples, drawn, joined, samples_of
from tests.command import depthwatch, json_lines, refusal
from tests.scenes import CAMERA, lying, shoot, standing

CARVALHO = list(itertools.product([f"f{i}" for i in range(1, 8)], ["linear-svm", "rbf-svm", "forest"]))
VOLKHARDT = list(itertools.product(["gsf", "hlsn", "fpfh", "sure"], ["knn", "forest", "poly-svm", "adaboost"]))
OTHER_KERNELS = [("hlsn", f"{name}-svm") for name in ("linear", "rbf", "quadratic", "cubic", "sigmoid")]


@cache
def clips(job):
    return list(Lesson([], 14 if job == "people" else 30, [], 0).clips(job))


@cache
def samples_for(descriptor):
    method = make_method(descriptor, {}, "")
    return drawn(samples_of(clips(method.job), method), 100, 2, np.random.default_rng(0))


@pytest.mark.parametrize(("descriptor", "classifier"), CARVALHO + VOLKHARDT + OTHER_KERNELS)
def test_every_combination_trains_runs_and_matches_scikit_learn(tmp_path, monkeypatch, descriptor, classifier):
    whole_sweep = classical.sweep
    monkeypatch.setattr(
        classical,
        "sweep",
        lambda *names: (every := whole_sweep(*names))[:: len(every) // 5 + 1][
            : 3 if classifier in ("forest", "adaboost") else 5
        ],
    )
    method, samples = make_method(descriptor, {}, ""), samples_for(descriptor)
    unseen = np.arange(len(samples.classes)) % 4 == 0
    pipeline = classical.fit(samples.where(~unseen), method.job, classifier, 0).pipeline
    model = export(pipeline)
    for key, value in metadata_of(method).items():
        model.metadata_props.add(key=key, value=value)
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    detector, rows = load_detector(tmp_path / "model.onnx"), samples.features[unseen]

    expected = (
        expit(pipeline.decision_function(rows)) if isinstance(pipeline[-1], SVC) else pipeline.predict_proba(rows)[:, 1]
    )
    assert np.ptp(expected) > 0
    np.testing.assert_allclose(detector.classify(rows)[:, 0], expected, atol=2e-3)

    analysis = Analysis.of({method.job: detector}, {"a": CAMERA})
    analysis.update(0, {"a": shoot()})
    finding = analysis.update(1, {"a": shoot([*standing(3.5, 1), *lying(3, -0.8)], 1)})[method.job]
    assert not finding.cannot_tell and len(finding.detections) <= 1


def test_a_draw_is_fair_bounded_and_in_order():
    def batch(number):
        classes = np.array([PERSON, NOBODY, NOBODY, NOBODY, NOBODY, -1], np.int8)
        return Samples(np.full((6, 1), number), classes, np.zeros((6, 3)), np.full(6, number))

    samples = drawn(map(batch, range(3000)), 400, 2, np.random.default_rng(0))
    assert np.bincount(samples.classes).tolist() == [800, 400]
    assert np.all(np.diff(samples.scenes) >= 0) and abs(samples.scenes.mean() - 1500) < 100


def test_a_split_has_people_on_each_side():
    scenes = np.repeat(np.arange(20), 5)
    classes = np.where((scenes < 3) & (np.arange(100) % 5 == 0), PERSON, NOBODY)
    assert [np.sum(scenes_to_test(scenes, classes, seed) < 3) for seed in range(5)] == [1] * 5


def test_permutation_importance_finds_the_feature_that_matters():
    random = np.random.default_rng(0)
    features = random.random((300, 5), np.float32)
    classes = (features[:, 3] > 0.5).astype(int)
    importance = out_of_bag_importance(
        RandomForestClassifier(30, random_state=0).fit(features, classes), features, classes, random
    )
    assert importance[3] > 0.3 and np.abs(np.delete(importance, 3)).max() < 0.02


def test_frames_that_are_kept_back_are_not_trained_on(hall):
    def labelled(lesson):
        return [labels.frame for clip in lesson.clips("people") for _, labels in clip.frames if labels.people]

    lesson, exams = plan_lesson([hall / "west"], [], 0, [], 0)
    assert (labelled(lesson), *map(labelled, exams.values())) == (list(range(16)), [16, 17, 18, 19])
    assert "named twice" in refusal("train", hall / "west", "--test", hall / "west/.", "--job", "people", "-o", "x")


def test_a_seed_gives_the_same_model_and_it_runs_in_the_daemon(hall, tmp_path):
    for name in "ab":
        table = depthwatch(
            "train", hall / "west", "--rooms", 12, "--job", "people", "--descriptor", "f1", "-o", tmp_path / name
        )
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert all(
        f"| {model}, on {exam}" in table for model in ("new", "heads") for exam in ("each recording", "new simulated")
    )
    (tmp_path / "site.toml").write_text(f'name = "x"\ncameras.east.source = "{hall}/east"\npeople.model = "a"')
    assert (
        max(event.get("count") or 0 for event in json_lines(depthwatch("run", tmp_path / "site.toml", "--fast"))) >= 3
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--job people", "nothing to train on"),
        ("--job people --rooms 5 --descriptor hlsn", "for people, expected head-patch, f1"),
        ("--job fallen --rooms 5 --classifier tree", "expected knn, forest"),
    ],
)
def test_a_wrong_request_is_refused(tmp_path, options, reason):
    assert reason in refusal("train", *options.split(), "-o", tmp_path / "model.onnx")


@pytest.mark.nets
@pytest.mark.parametrize(("job", "descriptor"), [("people", "head-patch"), ("fallen", "body-patch")])
def test_a_net_learns_and_its_graph_gives_torch_s_answers(job, descriptor):
    import torch

    from depthwatch.models.runtime import open_session
    from depthwatch.tools.training import nets

    method = make_method(descriptor, {}, "")
    samples, random = joined(samples_of(clips(job), method)), np.random.default_rng(0)
    judge = nets._train_judge(samples, method, random)
    gate = nets._train_gate(
        samples.features, samples.classes == PERSON, np.flatnonzero(samples.classes >= 0), method.pictures, random
    )
    session = open_session((model := nets.net_graph(gate, 0.0, judge, method.feature_width)).SerializeToString())
    (answers,), rows = session.run(None, {"features": samples.features}), torch.from_numpy(samples.features).float()
    with torch.no_grad():
        expected = torch.hstack([judge(rows)[:, :1].sigmoid(), judge(rows)[:, 1:] / 4]) * (gate(rows) > 0)
    np.testing.assert_allclose(answers, expected, atol=1e-3)
    session = open_session(nets.quantised(model, samples.features).SerializeToString())
    np.testing.assert_allclose(session.run(None, {"features": samples.features})[0], expected, atol=0.05)
    assert np.mean((answers[:, 0] > 0.5)[samples.classes >= 0] == samples.classes[samples.classes >= 0]) > 0.95
