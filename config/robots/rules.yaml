# An example of zones and rules for an arm. Copy what you need into your own robot file: see
# docs/zones.md.
top_speed: 1.0
stopping_time: 0.3
fixed_frame: world
volume:
  - {frame: world, at: [3.5, -1.0, 0.7], radius: 0.65}
# This camera sees the zones that the rules watch, but not every way to the arm. Check your own
# cell with `har doctor --map`.
cameras:
  - {camera: camera_optical_frame, frame: world, at: [0, 0, 2.2], rpy_degrees: [0, 25, 0]}

zones:
  - {name: bin, frame: world, at: [3.5, 1.8, 0.8], size: [0.6, 0.4, 0.3]}
  - {name: loading, frame: world, at: [4.9, 1.9, 1.0], size: [1.2, 1.2, 2.0], enabled: false}
  # A fence, too tall to reach over, stands between this walkway and the arm.
  - {name: walkway, frame: world, at: [3.5, -3.0, 1.2], size: [7.0, 1.5, 2.6], guarded: true}

rules:
  - {name: hands in the bin, zone: bin, hands: true, then: stop}
  - {name: loading, zone: loading, then: slow, speed: 0.25}
  # A raised hand halts the robot. The same person lowers it, and raises it again, to let it go on.
  - {name: halt, activity: raise_hand, seconds: 0.5, then: stop, until: raise_hand}
  - {name: motionless, motionless: true, seconds: 120, then: alert}
