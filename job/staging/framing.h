#pragma once

#include "job/staging/subject.h"

namespace kiln {

// Where the camera is, seen from the subject, in degrees.
struct Viewpoint {
  double azimuth = 0;
  double elevation = 0;
};

// A three-quarter view from the front and a little above, turned towards the face of anything flat.
Viewpoint flattering_viewpoint(const Subject& subject);

// Puts a camera with this lens as close as it can be with all of the subject in a picture of this shape.
// An orthographic lens gets the height that fits.
PlacedCamera frame_subject(const Subject& subject, Viewpoint viewpoint, Camera lens, double aspect);

}  // namespace kiln
