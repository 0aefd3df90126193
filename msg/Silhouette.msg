# One person in a depth image. Positions are metres in the header's frame, which is the camera's
# optical frame: x right, y down, z forward.

# Stays the same while the person is tracked. Unique within one array.
uint32 track_id

# That this is a person, from 0 to 1. Below 0.5, it only has a person's size.
float32 confidence

# Where the mask lies in the depth image.
sensor_msgs/RegionOfInterest box

# One bit for each pixel of the box, row after row with no padding, highest bit first.
uint8[] mask

# Column and row of each pixel of the outline, in the depth image, clockwise.
int32[] contour

# The step from each pixel of the outline to the next: 0 right, 1 up and right, 2 up, and so on to 7.
uint8[] chain_code

# The centroid of the contour, at the person's depth.
float32[3] centroid

# x, y, z of at most 1024 points spread evenly over the surface, its extremes included.
float32[<=3072] points

# Of the highest point above the floor. NaN while no floor is known.
float32 height

# x, y, z of the head, left hand, right hand, left foot and right foot.
float32[15] joints

# How sure the tracker is of each joint, from 0 to 1.
float32[5] joint_confidence
