# What one person is doing.
uint8 SAFE=0
uint8 CAUTION=1
uint8 DANGER=2

uint32 track_id

# One of the model's labels, or "unknown" when none of them fits.
string label

# How likely the label is to be right, from 0 to 1.
float32 confidence

# SAFE, CAUTION or DANGER.
uint8 danger

# When this label began, on the camera's clock.
builtin_interfaces/Time onset
