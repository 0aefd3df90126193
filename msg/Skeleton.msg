# One person's twenty joints. Left is the person's own left.
uint8 HIP_CENTER=0
uint8 SPINE=1
uint8 SHOULDER_CENTER=2
uint8 HEAD=3
uint8 SHOULDER_LEFT=4
uint8 ELBOW_LEFT=5
uint8 WRIST_LEFT=6
uint8 HAND_LEFT=7
uint8 SHOULDER_RIGHT=8
uint8 ELBOW_RIGHT=9
uint8 WRIST_RIGHT=10
uint8 HAND_RIGHT=11
uint8 HIP_LEFT=12
uint8 KNEE_LEFT=13
uint8 ANKLE_LEFT=14
uint8 FOOT_LEFT=15
uint8 HIP_RIGHT=16
uint8 KNEE_RIGHT=17
uint8 ANKLE_RIGHT=18
uint8 FOOT_RIGHT=19

# Stays the same while the person is tracked. Unique within one array.
uint32 track_id

# x, y, z of joint j at 3j, 3j + 1, 3j + 2. Metres in the header's frame, which is the camera's
# optical frame: x right, y down, z forward, not mirrored. NaN for a missing joint.
float32[60] positions

# How sure the tracker is of each joint, from 0 to 1.
float32[20] confidence
