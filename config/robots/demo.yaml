# The small, fast arm of `make demo`. No adapter is on, so this file can move nothing.
top_speed: 2.5
stopping_time: 0.2
fixed_frame: world

volume:
  - {frame: world, at: [2.2, -0.9, 0.7], radius: 0.45}          # all that the arm can reach
  - {frame: world, at: [2.2, -0.9, 0.3], size: [0.3, 0.3, 0.6]}  # its pedestal

cameras:
  - {camera: camera_optical_frame, frame: world, at: [0, 0, 1.5], rpy_degrees: [0, 10, 0]}
