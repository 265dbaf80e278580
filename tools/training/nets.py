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
from depthwatch.tools.training.networks import OFFSET_UNIT_M, Gate, Judge, mirrored
from depthwatch.tools.training.samples import NOBODY, PERSON, UNSURE, Samples, joined, require_both_classes

BATCH = 256
PILOT_SAMPLES = 150_000
EASY_SHARE = 0.25  # of the samples that the judge already gets right, how many it sees in a pass
JUDGE_PASSES, GATE_PASSES, MIN_STEPS = 7, 8, 150
GATE_LOSS = 0.004  # the share of the judge's finds that the gate may stop
# Twice as fast on processors that have it, and far slower on others.
PRECISION = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def train_net(batches: Iterable[Samples], method: Voting, seed: int) -> onnx.ModelProto:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    samples = joined(_worth_keeping(batches, method.pictures, random))
    require_both_classes(samples)
    judge = _train_judge(samples, method.pictures, random)
    found = (_logits(judge, samples.features) > 0) & (samples.classes == PERSON)
    chosen = np.flatnonzero(found | (samples.classes == NOBODY))
    gate = _train_gate(samples, chosen, method.pictures, random)
    level = np.quantile(_logits(gate, samples.features)[found if found.any() else samples.classes == PERSON], GATE_LOSS)
    return net_graph(gate, float(level), judge, method.feature_width)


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
                gate = _train_gate(first, np.flatnonzero(first.classes != UNSURE), pictures, random, passes=3)
                level = np.quantile(_logits(gate, first.features)[first.classes == NOBODY], 0.7)
                del first, pilot[:]
        elif keep.any():
            hard = (_logits(gate, batch.features) > level) | (random.random(len(keep)) < 0.05)
            yield batch.where(keep & (hard | (batch.classes != NOBODY)))


def _train_gate(
    samples: Samples, chosen: Array, pictures: Sequence[Picture], random: np.random.Generator, passes: int = GATE_PASSES
) -> Gate:
    gate = Gate(pictures)

    def loss(rows: Array, answers: torch.Tensor, _mirror: bool) -> torch.Tensor:
        wanted = torch.from_numpy(samples.classes[rows]).float()
        return functional.binary_cross_entropy_with_logits(answers[:, 0], wanted, pos_weight=torch.tensor(6.0))

    _fit(
        "Training the gate",
        gate,
        samples.features,
        pictures,
        passes * len(chosen),
        lambda: random.permutation(chosen),
        loss,
    )
    return gate


def _train_judge(samples: Samples, pictures: Sequence[Picture], random: np.random.Generator) -> Judge:
    judge, errors = Judge(pictures), np.ones(len(samples.classes), np.float32)

    def next_pass() -> Array:
        return random.permutation(np.flatnonzero(random.random(len(errors)) < EASY_SHARE + 30 * errors))

    def loss(rows: Array, answers: torch.Tensor, mirror: bool) -> torch.Tensor:
        classes = torch.from_numpy(samples.classes[rows])
        wanted, sure = (classes == PERSON).float(), classes != UNSURE
        errors[rows] = ((answers[:, 0].detach().sigmoid() - wanted).abs() * sure).numpy()
        wrong = functional.binary_cross_entropy_with_logits(answers[:, 0], wanted, reduction="none") * sure
        offsets = torch.from_numpy(samples.offsets[rows]) * torch.tensor([-1 if mirror else 1, 1, 1]) / OFFSET_UNIT_M
        astray = functional.smooth_l1_loss(answers[:, 1:], offsets.nan_to_num(), reduction="none", beta=0.2)
        return (wrong + 0.3 * (astray * offsets.isfinite()).sum(dim=1)).mean()

    _fit("Training the judge", judge, samples.features, pictures, JUDGE_PASSES * len(errors), next_pass, loss)
    return judge


def _fit(
    title: str,
    net: torch.nn.Module,
    features: Array,
    pictures: Sequence[Picture],
    rows_to_see: int,
    next_pass: Callable[[], Array],
    loss: Callable[[Array, torch.Tensor, bool], torch.Tensor],
) -> None:
    steps, waiting = max(rows_to_see // BATCH, MIN_STEPS), np.empty(0, np.int64)
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.08, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.1)
    for step in counted(range(steps), title, steps):
        while len(waiting) < BATCH:
            waiting = np.concatenate([waiting, next_pass()])
        rows, waiting, mirror = waiting[:BATCH], waiting[BATCH:], step % 2 == 1
        batch = torch.from_numpy(features[rows])
        answers = _answers(net, mirrored(batch, pictures) if mirror else batch)
        optimiser.zero_grad()
        loss(rows, answers, mirror).backward()
        optimiser.step()
        schedule.step()
    net.eval()


def _answers(net: torch.nn.Module, features: torch.Tensor) -> torch.Tensor:
    with torch.autocast("cpu", torch.bfloat16, enabled=PRECISION is torch.bfloat16):
        return net(features.to(PRECISION)).float()


def _logits(net: torch.nn.Module, features: Array) -> Array:
    with torch.no_grad():
        return torch.cat([_answers(net, part)[:, 0] for part in torch.from_numpy(features).split(BATCH)]).numpy()
