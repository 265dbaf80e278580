"""Volkhardt et al. 2013: low clusters on the floor, of which a fallen person has several human-looking layers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from depthwatch.pipeline.fallen.euclidean import euclidean_clusters
from depthwatch.pipeline.fallen.fpfh import FPFH_WIDTH, mean_fpfh
from depthwatch.pipeline.fallen.ground import MAX_OFFSET_M, heights_above_ground
from depthwatch.pipeline.fallen.layers import GSF_WIDTH, HLSN_WIDTH, align, cut_layers, gsf, hlsn
from depthwatch.pipeline.fallen.normals import normals_of
from depthwatch.pipeline.fallen.sure import SURE_WIDTH, sure
from depthwatch.pipeline.frames import Array, Detection
from depthwatch.pipeline.grid import grid_over, overlapping_groups
from depthwatch.pipeline.method import Candidates, Merging
from depthwatch.pipeline.settings import ClusterSettings
from depthwatch.pipeline.view import View
from depthwatch.pipeline.voxels import voxelise

WIDTHS = {"gsf": GSF_WIDTH, "hlsn": HLSN_WIDTH, "fpfh": FPFH_WIDTH, "sure": SURE_WIDTH}


class Clusters(Merging):
    job = "fallen"
    settings: ClusterSettings

    @property
    def feature_width(self) -> int:
        return WIDTHS[self.descriptor]

    def groups(self, views: Sequence[View]) -> list[list[View]]:
        return overlapping_groups(views)

    def describe(self, views: Sequence[View]) -> Candidates:
        settings = self.settings
        grid = grid_over(views, settings.voxel, settings.voxel, -MAX_OFFSET_M, settings.region_height)
        voxels = voxelise(views, grid, False, self.scratch)
        heights, clear = heights_above_ground(views, voxels, settings)
        left = self.scratch.zeros("left", len(voxels.words), np.int64)
        members, starts = euclidean_clusters(voxels, grid, np.flatnonzero(clear), settings.cluster_distance, left)

        places, layers = [], [np.empty((0, self.feature_width), np.float32)]
        for index in np.flatnonzero(np.diff(starts) >= settings.min_cluster_voxels):
            cluster = members[starts[index] : starts[index + 1]]
            # A cluster that reaches the top of the region is the foot of something taller.
            if voxels.tops[cluster].max() < settings.region_height - settings.region_margin:
                points, normals = voxels.centres[cluster], normals_of(views, voxels, cluster)
                places.append((*align(points, normals), heights[cluster].max()))
                layers.append(self._describe_cluster(points, normals))
        owners = np.repeat(np.arange(len(places)), [len(rows) for rows in layers[1:]])
        return Candidates(np.array(places, np.float32).reshape(-1, 3), np.concatenate(layers), owners)

    def _describe_cluster(self, points: Array, normals: Array) -> Array:
        """A row for each layer, or for each of SURE's interest points."""
        settings, order = self.settings, np.argsort(points[:, 0])
        order = order[normals[order].any(axis=1)]
        if not len(order):
            return np.empty((0, self.feature_width), np.float32)
        points, normals = points[order], normals[order]
        if self.descriptor == "sure":
            return sure(points, normals, settings.neighbour_radius)
        layers = cut_layers(points[:, 0], settings.layer_width, settings.layer_overlap)
        if self.descriptor == "fpfh":
            return mean_fpfh(points, normals, layers, settings.neighbour_radius)
        return gsf(points, layers) if self.descriptor == "gsf" else hlsn(points, normals, layers)

    def decide(self, candidates: Candidates, outputs: Array) -> list[Detection]:
        positive, scores = outputs[:, 0] >= self.settings.threshold, outputs[:, 0]
        votes = np.bincount(candidates.owners[positive])
        return [
            Detection(*np.append(candidates.places[i], scores[positive & (candidates.owners == i)].mean()).tolist())
            for i in np.flatnonzero(votes >= self.settings.min_positive_layers)
        ]
