"""Makes a cumulus cloud about 2 km wide, as cumulus.vdb beside this script.

blender --background --factory-startup --python examples/clouds/cumulus.py
"""

from pathlib import Path

import bpy
import numpy as np
from numpy.typing import NDArray

VOXEL = 5  # metres
# The x, y, z and radius of each tower's balls. The cloud's base is at a z of 0.
TOWERS = [
    (0, 0, 150, 400),
    (130, 30, 520, 320),
    (250, -40, 800, 220),
    (-170, 60, 620, 200),
    (-480, 80, 120, 300),
    (-520, 40, 380, 180),
    (540, -60, 100, 270),
    (830, 60, 40, 170),
    (1050, -30, 20, 90),
    (-820, -60, 40, 150),
    (-1040, 50, 20, 80),
    (200, -400, 60, 200),
    (-330, -330, 40, 160),
    (-100, 420, 100, 260),
    (450, 350, 50, 190),
]


def billows(balls: NDArray[np.float64], count: int, random: np.random.Generator) -> NDArray[np.float64]:
    """Smaller balls on the surface of each."""
    parents = balls.repeat(count, axis=0)
    directions = random.normal(size=(len(parents), 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    radii = parents[:, 3:] * random.uniform(0.2, 0.55, (len(parents), 1))
    return np.hstack([parents[:, :3] + directions * (parents[:, 3:] - 0.15 * radii), radii])


def cauliflower() -> NDArray[np.float64]:
    random = np.random.default_rng(3)
    levels = [np.array(TOWERS, float)]
    for count in (16, 12, 9):
        balls = billows(levels[-1], count, random)
        levels.append(balls[balls[:, 2] > 0])
    balls = np.vstack(levels)
    # Vapour condenses at one height, which flattens the base.
    balls[:, 2] = np.maximum(balls[:, 2], 0.9 * balls[:, 3])
    return balls


def filled(balls: NDArray[np.float64]) -> bpy.types.Object:
    """A Volume object that is the union of the balls."""
    mesh = bpy.data.meshes.new("Balls")
    mesh.from_pydata(balls[:, :3], [], [])
    mesh.attributes.new("size", "FLOAT", "POINT").data.foreach_set("value", balls[:, 3])

    tree = bpy.data.node_groups.new("Fill", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    source, size, fill = (
        tree.nodes.new(f"GeometryNode{kind}") for kind in ("ObjectInfo", "InputNamedAttribute", "PointsToVolume")
    )
    source.inputs["Object"].default_value = bpy.data.objects.new("Balls", mesh)
    size.inputs["Name"].default_value = "size"
    fill.inputs["Voxel Amount"].default_value = np.linalg.norm(np.ptp(balls[:, :3], axis=0)) / VOXEL
    tree.links.new(source.outputs["Geometry"], fill.inputs["Points"])
    tree.links.new(size.outputs["Attribute"], fill.inputs["Radius"])
    tree.links.new(fill.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])

    cloud = bpy.data.objects.new("Cloud", bpy.data.volumes.new("Cloud"))
    cloud.modifiers.new("Fill", "NODES").node_group = tree
    return cloud


def main() -> None:
    cloud = filled(cauliflower())
    wind = cloud.modifiers.new("Wind", "VOLUME_DISPLACE")
    wind.strength, wind.texture = 110, bpy.data.textures.new("Eddies", "CLOUDS")
    wind.texture.cloud_type, wind.texture.noise_scale, wind.texture.noise_depth = "COLOR", 130, 4
    bpy.context.scene.collection.objects.link(cloud)
    grids = cloud.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.grids
    if not grids.save(str(Path(__file__).absolute().with_name("cumulus.vdb"))):
        raise OSError(grids.error_message)


main()
