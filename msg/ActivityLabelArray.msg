# Everyone in one camera frame. An empty list means "I looked and saw nobody"; silence means
# "I cannot see".

# The stamp of the newest camera frame that this rests on, and the camera's optical frame.
std_msgs/Header header

ActivityLabel[] activities
