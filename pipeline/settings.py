"""Each method's constants. A model file holds the values that it was trained with, and users can override them."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    threshold: float = Field(0.5, gt=0, lt=1)


class HeadSettings(Settings):
    min_head_height: float = Field(0.82, ge=0.7, le=2.0)
    max_head_height: float = Field(2.2, ge=1.0, le=2.4)


class BoxSettings(Settings):
    """Carvalho's. The box is always 11 x 11 x 35 voxels."""

    box_width: float = Field(0.66, ge=0.33, le=1.1)
    box_height: float = Field(2.1, ge=1.5, le=3.0)
    floor_clearance: float = Field(0.12, ge=0, le=0.5)
    min_head_height: float = Field(0.8, ge=0.3, le=2.0)
    min_support: int = Field(6, ge=0, le=45)


class ClusterSettings(Settings):
    """Volkhardt's. Comments give the paper's value where it fails on real frames."""

    voxel: float = Field(0.03, ge=0.02, le=0.1)
    region_height: float = Field(0.6, ge=0.3, le=1.0)
    region_margin: float = Field(0.05, ge=0, le=0.2)
    floor_distance: float = Field(0.1, gt=0, le=0.2)
    floor_angle: float = Field(20.0, gt=0, le=90)  # 2 degrees
    floor_clearance: float = Field(0.08, ge=0, le=0.2)  # none
    cluster_distance: float = Field(0.06, ge=0.02, le=0.15)  # 0.03
    min_cluster_voxels: int = Field(60, ge=3)
    layer_width: float = Field(0.2252, ge=0.1, le=1.0)
    layer_overlap: float = Field(0.025, ge=0, le=0.05)
    min_positive_layers: int = Field(3, ge=1, le=20)  # or interest points
    neighbour_radius: float = Field(0.1, ge=0.04, le=0.2)  # of FPFH and SURE


SETTINGS: dict[str, type[Settings]] = {
    "heads": HeadSettings,
    "mounds": Settings,
    "boxes": BoxSettings,
    "clusters": ClusterSettings,
}
