"""Trains the two-stage net with torch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import onnx
import torch
from torch.nn import functional

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.patches import Picture
from depthwatch.pipeline.voting import Voting
from depthwatch.tools.progress import counted
from depthwatch.tools.training.net_graph import net_graph
from depthwatch.tools.training.networks import OFFSET_UNIT_M, Gate, Judge, mirrored, shifted
from depthwatch.tools.training.optimiser import Optimiser
from depthwatch.tools.training.quantising import quantised
from depthwatch.tools.training.samples import NOBODY, PERSON, UNSURE, Samples, joined, require_both_classes

BATCH = 256
PILOT_SAMPLES = 150_000
EASY_SHARE = 0.2  # of the samples that the judge already gets right, how many it sees in a pass
JUDGE_PASSES, GATE_PASSES, MIN_STEPS = 12, 4, 150
SHIFTS = {"people": (1, 0), "fallen": (2, 1)}  # columns and rows by which the judge's pictures are moved, at most
# The logit from which the gate lets a candidate through. Lower is slower, and higher loses faint people.
GATE_LEVELS = {"people": -0.5, "fallen": -2.0}
# Twice as fast on processors that have it, and far slower on others.
PRECISION = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def train_net(batches: Iterable[Samples], method: Voting, seed: int) -> onnx.ModelProto:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    samples = joined(_worth_keeping(batches, method.pictures, random))
    require_both_classes(samples)
    judge = _train_judge(samples, method, random)
    found = (_logits(judge, samples.features) > 0) & (samples.classes != NOBODY)
    chosen = np.flatnonzero(found | (samples.classes == NOBODY))
    gate = _train_gate(samples.features, found, chosen, method.pictures, random)
    model = net_graph(gate, GATE_LEVELS[method.job], judge, method.feature_width)
    # The net for falls runs only five times a second, so it keeps its precision.
    return quantised(model, samples.features) if method.follows_motion else model


def _worth_keeping(
    batches: Iterable[Samples], pictures: Sequence[Picture], random: np.random.Generator
) -> Iterator[Samples]:
    """Most candidates are plainly nobody. A gate that learns from the first samples thins those out, to save memory."""
    pilot, count, gate, level = [], 0, None, 0.0
    for batch in batches:
        keep = (batch.classes != UNSURE) | (
            np.isfinite(batch.offsets[:, 0]) & (random.random(len(batch.classes)) < 0.4)
        )
        if gate is None:
            pilot.append(batch.where(keep))
            count += len(pilot[-1].classes)
            yield pilot[-1]
            if count >= PILOT_SAMPLES:
                first = joined(pilot)
                require_both_classes(first)
                sure = np.flatnonzero(first.classes != UNSURE)
                gate = _train_gate(first.features, first.classes == PERSON, sure, pictures, random)
                level = np.quantile(_logits(gate, first.features)[first.classes == NOBODY], 0.7)
                del first, pilot[:]
        elif keep.any():
            hard = (_logits(gate, batch.features) > level) | (random.random(len(keep)) < 0.05)
            yield batch.where(keep & (hard | (batch.classes != NOBODY)))


def _train_gate(
    features: Array, wanted: Array, chosen: Array, pictures: Sequence[Picture], random: np.random.Generator
) -> Gate:
    gate = Gate(pictures)

    def loss(rows: Array, mirror: bool) -> torch.Tensor:
        logits, passes = _answers(gate, features[rows], mirror)[:, 0], torch.from_numpy(wanted[rows]).float()
        return functional.binary_cross_entropy_with_logits(logits, passes, pos_weight=torch.tensor(6.0))

    _fit("Training the gate", gate, GATE_PASSES * len(chosen), lambda: random.permutation(chosen), loss)
    return gate


def _train_judge(samples: Samples, method: Voting, random: np.random.Generator) -> Judge:
    judge, errors = Judge(method.pictures), np.ones(len(samples.classes), np.float32)
    across, down = SHIFTS[method.job]

    def next_pass() -> Array:
        return random.permutation(np.flatnonzero(random.random(len(errors)) < EASY_SHARE + 30 * errors))

    def loss(rows: Array, mirror: bool) -> torch.Tensor:
        features, offsets = samples.features[rows], samples.offsets[rows]
        for part in range(0, BATCH, BATCH // 8):
            right, group = (
                2 * method.pictures[0].spacing * random.integers(-across, across + 1),
                slice(part, part + BATCH // 8),
            )
            shifted(features[group], method.pictures, right, int(random.integers(-down, down + 1)))
            offsets[group, 0] += right
        answers, classes = _answers(judge, features, mirror), torch.from_numpy(samples.classes[rows])
        wanted, sure = (classes == PERSON).float(), classes != UNSURE
        errors[rows] = ((answers[:, 0].detach().sigmoid() - wanted).abs() * sure).numpy()
        wrong = functional.binary_cross_entropy_with_logits(answers[:, 0], wanted, reduction="none") * sure
        places = torch.from_numpy(offsets) * torch.tensor([-1 if mirror else 1, 1, 1]) / OFFSET_UNIT_M
        astray = functional.smooth_l1_loss(answers[:, 1:], places.nan_to_num(), reduction="none", beta=0.2)
        return (wrong + 0.3 * (astray * places.isfinite()).sum(dim=1)).mean()

    _fit("Training the judge", judge, JUDGE_PASSES * len(errors), next_pass, loss)
    return judge


def _fit(
    title: str,
    net: torch.nn.Module,
    rows_to_see: int,
    next_pass: Callable[[], Array],
    loss: Callable[[Array, bool], torch.Tensor],
) -> None:
    steps, waiting = max(rows_to_see // BATCH, MIN_STEPS), np.empty(0, np.int64)
    optimiser = Optimiser(net, PRECISION)
    for step in counted(range(steps), title, steps):
        while len(waiting) < BATCH:
            waiting = np.concatenate([waiting, next_pass()])
        net.zero_grad()
        loss(waiting[:BATCH], step % 2 == 1).backward()
        optimiser.step(step / steps)
        waiting = waiting[BATCH:]
    net.eval()


def _answers(net: Gate | Judge, features: Array, mirror: bool = False) -> torch.Tensor:
    batch = torch.from_numpy(features)
    with torch.autocast("cpu", torch.bfloat16, enabled=PRECISION is torch.bfloat16):
        return net((mirrored(batch, net.pictures) if mirror else batch).to(PRECISION)).float()


def _logits(net: Gate | Judge, features: Array) -> Array:
    with torch.no_grad():
        parts = [_answers(net, features[start : start + BATCH])[:, 0] for start in range(0, len(features), BATCH)]
        return torch.cat(parts).numpy()
