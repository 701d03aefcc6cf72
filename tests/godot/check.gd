# Run by scripts/check-godot, in a project that has imported a bake. The manifest says what there is to check.
extends SceneTree

const LEVEL := "res://level/"

var failures := 0
var heights: Image
var spacing: float
# Where Terrain3D puts the first sample, and the middle of the map, on which meshes are centred.
var corner: Vector3
var middle: Vector3
var ground: TriangleMesh
var waters: Array[TriangleMesh]


func report(what: String, worst: float, allowed: float) -> void:
	var is_good := worst <= allowed
	print("%s %s: %.4f, and %.4f is allowed" % ["ok  " if is_good else "FAIL", what, worst, allowed])
	failures += 0 if is_good else 1


# Bilinear, as Terrain3D's get_height() is.
func height_at(place: Vector3) -> float:
	var at := (place - corner) / spacing
	var x := clampi(int(at.x), 0, heights.get_width() - 2)
	var z := clampi(int(at.z), 0, heights.get_height() - 2)
	var north := lerpf(heights.get_pixel(x, z).r, heights.get_pixel(x + 1, z).r, at.x - x)
	var south := lerpf(heights.get_pixel(x, z + 1).r, heights.get_pixel(x + 1, z + 1).r, at.x - x)
	return lerpf(north, south, at.z - z)


# A mesh cuts each cell into two flat triangles, which leave the bilinear surface by at most this.
func twist_at(place: Vector3) -> float:
	var first := corner + ((place - corner) / spacing).floor() * spacing
	var east := Vector3(spacing, 0, 0)
	var south := Vector3(0, 0, spacing)
	return absf(height_at(first) + height_at(first + east + south) - height_at(first + east) - height_at(first + south)) / 4


func triangles_of(file: String) -> TriangleMesh:
	var scene: Node = load(LEVEL + file).instantiate()
	var triangles: TriangleMesh = scene.find_children("*", "MeshInstance3D")[0].mesh.generate_triangle_mesh()
	scene.free()
	return triangles


# It is -INF where the mesh has nothing.
func surface_at(mesh: TriangleMesh, place: Vector3) -> float:
	var hit := mesh.intersect_ray(Vector3(place.x - middle.x, place.y + 100, place.z - middle.z), Vector3.DOWN)
	return hit.position.y if hit else -INF


# Without a display, a MultiMesh gives back only its whole buffer.
func transforms_of(file: String) -> Array[Transform3D]:
	var scene: Node = load(LEVEL + file).instantiate()
	root.add_child(scene)
	var transforms: Array[Transform3D] = []
	var unpainted := 0
	for node: MultiMeshInstance3D in scene.find_children("*", "MultiMeshInstance3D"):
		var mesh := node.multimesh.mesh
		var material: BaseMaterial3D = mesh.surface_get_material(0)
		if mesh.surface_get_format(0) & Mesh.ARRAY_FORMAT_COLOR and not material.vertex_color_use_as_albedo:
			unpainted += 1
		var cells := node.multimesh.buffer
		for first in range(0, node.multimesh.instance_count * 12, 12):
			var column := func(index: int) -> Vector3:
				return Vector3(cells[first + index], cells[first + 4 + index], cells[first + 8 + index])
			var own := Transform3D(column.call(0), column.call(1), column.call(2), column.call(3))
			transforms.append(node.global_transform * own)
	report("%s, patches without their colours" % file, unpainted, 0)
	return transforms


func is_inside(place: Vector3, margin: float) -> bool:
	var room := middle - corner - (place - middle).abs()
	return minf(room.x, room.z) >= margin


# In degrees, how far a model's axis is from lying between the vertical and the ground's normal.
func stray_lean(transform: Transform3D) -> float:
	var foot := transform.origin
	var east := Vector3(spacing, 0, 0)
	var south := Vector3(0, 0, spacing)
	var normal := Vector3(
		height_at(foot - east) - height_at(foot + east), 2 * spacing, height_at(foot - south) - height_at(foot + south)
	)
	var axis := transform.basis.y
	return rad_to_deg(axis.angle_to(Vector3.UP) + axis.angle_to(normal) - normal.angle_to(Vector3.UP))


# This and the next return true, unless an error in the script has ended them early.
func check_species(species: String, file: String, table: String) -> bool:
	var transforms := transforms_of(file)
	report("%d %s, too few" % [transforms.size(), species], 1 if transforms.is_empty() else 0, 0)
	if table:
		var rows := FileAccess.get_file_as_string(LEVEL + table).count("\n") - 1
		report("%s, missing from the scene" % species, absi(rows - transforms.size()), 0)
	var off_heights := 0.0
	var off_mesh := 0.0
	var under_water := 0.0
	var lean := 0.0
	for transform in transforms:
		var foot := transform.origin
		off_heights = maxf(off_heights, absf(foot.y - height_at(foot)) if is_inside(foot, -0.001) else INF)
		if ground:
			off_mesh = maxf(off_mesh, absf(foot.y - surface_at(ground, foot)) - twist_at(foot))
		# What lies on the ground, as a rock does, may lie in a river.
		if transform.basis.y.normalized().y == 1:
			for water in waters:
				under_water = maxf(under_water, surface_at(water, foot) - foot.y)
		if is_inside(foot, spacing):
			lean = maxf(lean, stray_lean(transform))
	report("%s, metres off the heights" % species, off_heights, 0.005)
	report("%s, degrees of stray lean" % species, lean, 0.2)
	if ground:
		report("%s, metres off the mesh" % species, off_mesh, 0.005)
	if waters:
		report("%s, metres under water" % species, under_water, 0.1 * spacing)
	return true


func check_water(name: String, water: TriangleMesh) -> bool:
	var corners := water.get_faces()
	var buried := 0
	for first in range(0, corners.size(), 3):
		var center := (corners[first] + corners[first + 1] + corners[first + 2]) / 3
		buried += 1 if center.y < height_at(center + middle) else 0
	# Its rim is tucked under the banks.
	report("%s, share of %d triangles under the ground" % [name, corners.size() / 3], 3.0 * buried / corners.size(), 0.4)
	return true


func _process(_seconds: float) -> bool:
	var manifest: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(LEVEL + "manifest.json"))
	var outputs: Array = manifest.outputs
	var preset: Dictionary = outputs.filter(func(output: Dictionary) -> bool: return output.has("godot"))[0]
	heights = Image.new()
	heights.load_exr_from_buffer(FileAccess.get_file_as_bytes(LEVEL + preset.files[0]))
	spacing = preset.godot.vertex_spacing
	corner = Vector3(preset.godot.import_position[0], 0, preset.godot.import_position[1]) * spacing
	middle = corner + Vector3(manifest.extent[0], 0, manifest.extent[1]) / 2

	var scenes := {}
	var tables := {}
	for output: Dictionary in outputs:
		var file: String = output.files[0]
		if output.content == "points" and file.ends_with(".tscn"):
			scenes[output.node] = file
		elif output.content == "points" and file.ends_with(".csv"):
			tables[output.node] = file
		elif output.content == "mesh" and file.ends_with(".glb") and output.files.size() == 1:
			if output.node == preset.node:
				ground = triangles_of(file)
			elif output.node.ends_with(".water"):
				waters.append(triangles_of(file))
				failures += 0 if check_water(output.node, waters.back()) else 1
	for species: String in scenes:
		failures += 0 if check_species(species, scenes[species], tables.get(species, "")) else 1
	if failures == 0 and scenes:
		print("All is well in Godot ", Engine.get_version_info().string)
	return true
