"""Evaluates a scene at other times while its shutter is open, and finds each instance again there."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import bpy
import mathutils
import numpy as np

from .arrays import Array, read, read_instances
from .control_points import control_points, hair_modifiers, particle_points
from .motion import may_move

MOST_SEGMENTS = 128
LONGEST_SHUTTER = 100
CURVE_POINTS = 64
# From the frame to the middle of its exposure, in shutters.
MIDDLES = {"START": 0.5, "CENTER": 0.0, "END": -0.5}

# Particle hair is read in the world, so on an object that moves, its points waver by about this share of their size.
HAIR_ROUNDING = 1e-5

Instance: TypeAlias = bpy.types.DepsgraphObjectInstance
# The points of each part of an instance, under the name of its particle modifier or as its own data.
Points = dict[str, Array]
OWN_DATA = ""


def shutter_length(depsgraph: bpy.types.Depsgraph) -> float:
    """In frames."""
    render = depsgraph.scene_eval.render
    is_on = render.use_motion_blur and depsgraph.view_layer_eval.use_motion_blur
    return float(min(render.motion_blur_shutter, LONGEST_SHUTTER)) if is_on else 0.0


def shutter_settings(depsgraph: bpy.types.Depsgraph) -> dict[str, Any]:
    """As the keys of a job."""
    if not (length := shutter_length(depsgraph)):
        return {}
    scene = depsgraph.scene_eval
    shape: dict[str, Any] = {"position": scene.render.motion_blur_position.lower()}
    mapping = scene.render.motion_blur_shutter_curve
    mapping.initialize()
    curve = [max(mapping.evaluate(mapping.curves[0], time), 0) for time in np.linspace(0, 1, CURVE_POINTS)]
    if max(curve) > min(curve) + 1e-5:
        shape["curve"] = curve
    if scene.cycles.rolling_shutter_type == "TOP":
        shape["row_exposure"] = scene.cycles.rolling_shutter_duration
    return {"shutter": length, "motion_blur": shape}


def segments_of(*objects: bpy.types.Object | None) -> int:
    """Into how many the exposure is cut for an object and its instancer. It is zero if either is not to blur."""
    settings = [one.cycles for one in objects if one]
    if not all(one.use_motion_blur for one in settings):
        return 0
    return int(min(2 ** max(1, *(one.motion_steps for one in settings)), MOST_SEGMENTS))


def _owners(instance: Instance) -> tuple[bpy.types.Object, bpy.types.Object | None]:
    return instance.instance_object or instance.object, instance.parent


def _may_deform(instance: Instance) -> bool:
    own, parent = _owners(instance)
    return own.type != "META" and all(one.cycles.use_deform_motion for one in (own, parent) if one)


def _identity(instance: Instance) -> int:
    """The same at any time. An instance's random id stands for its object and its instancer."""
    if instance.is_instance:
        return hash((instance.random_id, *instance.persistent_id[:]))
    return int(instance.object.original.session_uid)


def points_of(instance: Instance, view_layer: bpy.types.ViewLayer) -> Points:
    """The positions of what deforms. Those of strands and spheres are followed by their radii."""
    data = instance.object.data
    points = {one.name: particle_points(one).reshape(-1, 4) for one in hair_modifiers(instance, view_layer)}
    if isinstance(data, (bpy.types.Curves, bpy.types.PointCloud)) and data.points:
        points[OWN_DATA] = control_points(data)
    elif isinstance(data, bpy.types.Mesh) and not data.is_editmode and "position" in data.attributes:
        points[OWN_DATA] = read(data.attributes["position"].data, "vector", np.float32, 3)
    return points


def _velocities(data: Any) -> Array | None:
    velocity = getattr(data, "attributes", {}).get("velocity")
    if not velocity or (velocity.domain, velocity.data_type) != ("POINT", "FLOAT_VECTOR"):
        return None
    velocities = read(velocity.data, "vector", np.float32, 3)
    return velocities if isinstance(data, bpy.types.Mesh) else np.pad(velocities, ((0, 0), (0, 1)))


class Step:
    """The instances that have a step at one time."""

    # In place of the index of a shape.
    RIGID, UNWANTED = -1, -2

    def __init__(self, depsgraph: bpy.types.Depsgraph, time: float) -> None:
        self._shapes: list[Points] = []
        self._shape_indices: dict[Any, int] = {}
        identities, shapes = [], []
        known: dict[Any, int] = {}
        for instance in depsgraph.object_instances:
            parent = instance.parent
            key = (
                (instance.path_resolve("object.data"), parent, instance.instance_object) if parent else instance.object
            )
            shape = known.get(key)
            if shape is None:
                shape = known[key] = self._add_shape(instance, time, depsgraph)
            identities.append(_identity(instance))
            shapes.append(shape)
        rows = np.flatnonzero(np.array(shapes) != self.UNWANTED)
        names = np.array(identities, np.int64)
        rows = rows[np.argsort(names[rows], kind="stable")]
        self._identities = names[rows]
        self._shape_of = np.array(shapes, np.int32)[rows]
        self.matrices = read_instances(depsgraph, "matrix_world", np.float32, 16, len(shapes))[rows]

    def _add_shape(self, instance: Instance, time: float, depsgraph: bpy.types.Depsgraph) -> int:
        own, parent = _owners(instance)
        segments = segments_of(own, parent)
        if not segments or time * segments % 1:
            return self.UNWANTED
        data = instance.object.data
        # What Geometry Nodes make may change for any reason.
        if not _may_deform(instance) or (data == own.data and not own.is_deform_modified(depsgraph.scene, "RENDER")):
            return self.RIGID
        # Objects that share their data still have hair of their own.
        if (key := (data, own if own.particle_systems else None)) not in self._shape_indices:
            self._shape_indices[key] = len(self._shapes)
            self._shapes.append(points_of(instance, depsgraph.view_layer_eval))
        return self._shape_indices[key]

    def find(self, identities: Array) -> Array:
        """The row of each, or -1."""
        if not len(self._identities):
            return np.full(len(identities), -1)
        rows = np.searchsorted(self._identities, identities).clip(max=len(self._identities) - 1)
        return np.where(self._identities[rows] == identities, rows, -1)

    def points(self, instance: Instance) -> Points:
        row = self.find(np.array([_identity(instance)], np.int64))[0]
        return self._shapes[self._shape_of[row]] if row >= 0 and self._shape_of[row] >= 0 else {}


class CameraStep(NamedTuple):
    matrix: mathutils.Matrix
    lens: float  # 1 unless it is a perspective camera

    @classmethod
    def of(cls, owner: bpy.types.Object) -> "CameraStep":
        has_lens = owner.type == "CAMERA" and owner.data.type == "PERSP"
        return cls(owner.matrix_world.copy(), owner.data.lens if has_lens else 1)


class InstanceMotion(NamedTuple):
    # The steps of each instance, and the matrices of all in turn.
    counts: Array
    matrices: Array
    is_incomplete: Array  # where it does not exist at every step


class Motion:
    """What a scene is like at times from 0, when the shutter opens, to 1. The middle is left to the depsgraph."""

    def __init__(self, depsgraph: bpy.types.Depsgraph) -> None:
        # Markers switch the original scene's camera, and may do so again within the exposure.
        self.camera = depsgraph.scene.camera
        # The middle of the exposure may fall in the frame before.
        self.frame: int = depsgraph.scene_eval.frame_current
        self.camera_steps: list[CameraStep] = []
        self.steps: dict[float, Step] = {}
        self._depsgraph = depsgraph
        render = depsgraph.scene_eval.render
        self._seconds = shutter_length(depsgraph) * render.fps_base / render.fps

    def offsets(self, instance: Instance) -> dict[str, list[Array]]:
        """For each part that deforms, how far each of its points is from its place, at each step."""
        segments = segments_of(*_owners(instance))
        if not self._seconds or not segments or not _may_deform(instance):
            return {}
        others = [step.points(instance) if step else {} for step in self._steps_of(segments)]
        offsets = {}
        for part, points in (points_of(instance, self._depsgraph.view_layer_eval) if any(others) else {}).items():
            # Points cannot be matched once their number has changed.
            found = (other.get(part, points) for other in others)
            steps = [(other if other.shape == points.shape else points) - points for other in found]
            rounding = 0 if part == OWN_DATA else HAIR_ROUNDING * np.abs(points).max()
            if any((np.abs(step) > rounding).any() for step in steps):
                offsets[part] = steps
        if (velocities := _velocities(instance.object.data)) is not None:
            offsets[OWN_DATA] = [velocities * (self._seconds * side) for side in (-0.5, 0.5) if velocities.any()]
        return offsets

    def of_instances(self, segments: Array, matrices: Array) -> InstanceMotion:
        """Both arrays have a row for each of the depsgraph's instances."""
        identities = np.array([_identity(instance) for instance in self._depsgraph.object_instances], np.int64)
        counts, is_incomplete = np.zeros(len(segments), np.int32), np.zeros(len(segments), np.bool_)
        groups = []
        for count in np.unique(segments[segments > 0]).tolist():
            rows = np.flatnonzero(segments == count)
            path = matrices[rows, None].repeat(count + 1, axis=1)
            for index, step in enumerate(self._steps_of(count)):
                if step:
                    found = step.find(identities[rows])
                    path[found >= 0, index] = step.matrices[found[found >= 0]]
                    is_incomplete[rows[found < 0]] = True
            moves = (path != matrices[rows, None]).any(axis=(1, 2))
            # From 5.2, Cycles spreads the steps of what vanishes over the whole exposure.
            vanishes = (found < 0) & (bpy.app.version >= (5, 2))
            for chosen, steps in ((moves & ~vanishes, count + 1), (moves & vanishes, count)):
                counts[rows[chosen]] = steps
                groups.append((steps, path[chosen, :steps]))
        joined = np.empty((counts.sum(), 16), np.float32)
        for count, path in groups:
            joined[counts.repeat(counts) == count] = path.reshape(-1, 16)
        return InstanceMotion(counts, joined, is_incomplete)

    def _steps_of(self, segments: int) -> list[Step | None]:
        return [self.steps.get(index / segments) for index in range(segments + 1)]


@contextmanager
def exposure(engine: bpy.types.RenderEngine, depsgraph: bpy.types.Depsgraph) -> Iterator[Motion]:
    """While it lasts, the depsgraph is at the middle of the exposure."""
    motion, length = Motion(depsgraph), shutter_length(depsgraph)
    if not length or not any(map(may_move, depsgraph.ids)):
        yield motion
        return
    scene = depsgraph.scene
    frame, subframe = scene.frame_current, scene.frame_subframe
    middle = MIDDLES[depsgraph.scene_eval.render.motion_blur_position] * length

    def go_to(offset: float) -> None:
        whole = math.floor(subframe + offset)
        engine.frame_set(frame + whole, subframe + offset - whole)

    def camera_now() -> CameraStep:
        return CameraStep.of(motion.camera.evaluated_get(depsgraph))

    objects = [block for block in depsgraph.ids if isinstance(block, bpy.types.Object)]
    of_objects = max((segments_of(one) for one in objects if one.type != "CAMERA"), default=0)
    of_camera = segments_of(motion.camera)
    segments = max(of_objects, of_camera, 2)
    offset = 0.0
    try:
        for time in (index / segments for index in range(segments + 1) if 2 * index != segments):
            go_to(offset := middle + (time - 0.5) * length)
            if of_objects and not time * of_objects % 1:
                motion.steps[time] = Step(depsgraph, time)
            if of_camera and not time * of_camera % 1:
                motion.camera_steps.append(camera_now())
        go_to(offset := middle)
        if of_camera:
            motion.camera_steps.insert(of_camera // 2, camera_now())
        yield motion
    finally:
        if offset:
            go_to(0)
