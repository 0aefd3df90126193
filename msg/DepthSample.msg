# A coarse copy of a depth image, a few times a second. From it the supervisor learns where the view
# ends, and whether the place of someone who vanished is free.
std_msgs/Header header

uint16 width
uint16 height

# fx, fy, cx and cy, in this image's pixels.
float32[4] intrinsics

# Row by row, in millimetres; 0 for none.
uint16[] depth
