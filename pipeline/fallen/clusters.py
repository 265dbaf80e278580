"""Volkhardt et al. 2013: low clusters on the floor, of which a fallen person has several human-looking layers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from depthwatch.pipeline.fallen.euclidean import euclidean_clusters
from depthwatch.pipeline.fallen.ground import MAX_OFFSET_M, heights_above_ground
from depthwatch.pipeline.fallen.layers import HLSN_WIDTH, align, layer_hlsn
from depthwatch.pipeline.fallen.normals import normals_of
from depthwatch.pipeline.frames import Array, Detection
from depthwatch.pipeline.grid import grid_over, overlapping_groups
from depthwatch.pipeline.method import Candidates, Method
from depthwatch.pipeline.settings import ClusterSettings
from depthwatch.pipeline.view import View
from depthwatch.pipeline.voxels import voxelise


class Clusters(Method):
    job = "fallen"
    settings: ClusterSettings

    @property
    def feature_width(self) -> int:
        return HLSN_WIDTH

    def groups(self, views: Sequence[View]) -> list[list[View]]:
        return overlapping_groups(views)

    def describe(self, views: Sequence[View]) -> Candidates:
        settings = self.settings
        grid = grid_over(views, settings.voxel, settings.voxel, -MAX_OFFSET_M, settings.region_height)
        voxels = voxelise(views, grid, False, self.scratch)
        heights, clear = heights_above_ground(views, voxels, settings)
        left = self.scratch.zeros("left", len(voxels.words), np.int64)
        members, starts = euclidean_clusters(voxels, grid, np.flatnonzero(clear), settings.cluster_distance, left)

        places, layers = [], [np.empty((0, HLSN_WIDTH), np.float32)]
        for index in np.flatnonzero(np.diff(starts) >= settings.min_cluster_voxels):
            cluster = members[starts[index] : starts[index + 1]]
            # A cluster that reaches the top of the region is the foot of something taller.
            if voxels.tops[cluster].max() < settings.region_height - settings.region_margin:
                points, normals = voxels.centres[cluster], normals_of(views, voxels, cluster)
                places.append((*align(points, normals), heights[cluster].max()))
                layers.append(layer_hlsn(points, normals, settings.layer_width, settings.layer_overlap))
        owners = np.repeat(np.arange(len(places)), [len(rows) for rows in layers[1:]])
        return Candidates(np.array(places, np.float32).reshape(-1, 3), np.concatenate(layers), owners)

    def decide(self, candidates: Candidates, outputs: Array) -> list[Detection]:
        positive, scores = outputs[:, 0] >= self.settings.threshold, outputs[:, 0]
        votes = np.bincount(candidates.owners[positive])
        return [
            Detection(*candidates.places[i].tolist(), float(scores[positive & (candidates.owners == i)].mean()))
            for i in np.flatnonzero(votes >= self.settings.min_positive_layers)
        ]
