"""Muon: momentum whose step is made orthogonal. It learns from far fewer samples than Adam, which keeps the rest."""

from __future__ import annotations

import torch

MATRIX_RATE, OTHER_RATE, DECAY, MOMENTUM = 0.015, 0.004, 0.1, 0.9
QUINTIC = 3.4445, -4.775, 2.0315  # repeated, it takes every singular value to about 1


class Optimiser:
    """torch's own Muon does not take convolutions."""

    def __init__(self, net: torch.nn.Module, precision: torch.dtype) -> None:
        *hidden, _ = (weights for weights in net.parameters() if weights.ndim > 1)
        self._velocities = {weights: torch.zeros_like(weights) for weights in hidden}
        others = [weights for weights in net.parameters() if weights not in self._velocities]
        self._adam, self._precision = torch.optim.Adam(others, fused=True), precision

    def step(self, progress: float) -> None:
        """The rate rises over the first twentieth of training, and then falls to zero."""
        share = min(0.01 + 20 * progress, (1 - progress) / 0.95)
        self._adam.param_groups[0]["lr"] = OTHER_RATE * share
        self._adam.step()
        with torch.no_grad():
            for weights, velocity in self._velocities.items():
                velocity.lerp_(weights.grad, 1 - MOMENTUM)
                direction = self._orthogonal(weights.grad.lerp(velocity, MOMENTUM).reshape(len(weights), -1))
                weights.mul_(1 - MATRIX_RATE * share * DECAY).sub_(
                    direction.view(weights.shape), alpha=MATRIX_RATE * share
                )

    def _orthogonal(self, matrix: torch.Tensor) -> torch.Tensor:
        matrix, (a, b, c) = (matrix / (matrix.norm() + 1e-7)).to(self._precision), QUINTIC
        for _ in range(4):
            square = matrix @ matrix.T
            matrix = a * matrix + (b * square + c * square @ square) @ matrix
        return matrix.float()
