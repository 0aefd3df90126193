# Azure Kinect body tracking: a MarkerArray in which a marker's id is 100 x body + joint.
ids_per_body: 100

# Each of our joints is one of the tracker's, or the mean of a list. One left out is missing.
hip_center: 0  # pelvis
spine: 1  # navel
shoulder_center: 3  # neck
head: 26
shoulder_left: 5
elbow_left: 6
wrist_left: 7
hand_left: 8
shoulder_right: 12
elbow_right: 13
wrist_right: 14
hand_right: 15
hip_left: 18
knee_left: 19
ankle_left: 20
foot_left: 21
hip_right: 22
knee_right: 23
ankle_right: 24
foot_right: 25
