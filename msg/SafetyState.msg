# What the robot may do now. Sent at 20 Hz or more, and at once when the speed must drop.
# Treat silence as STOP.
uint8 STOP=0
uint8 SLOW=1
uint8 RUN=2

# When this was decided, on the supervisor's clock, and the robot file's fixed frame.
std_msgs/Header header

# STOP, SLOW or RUN.
uint8 state

# The share of its top speed that the robot may use: 0 in STOP, 1 in RUN.
float32 speed_scale

# Metres to the robot's volume from the nearest person, or place where one may be. Infinite with
# nobody there, NaN if unknown.
float32 separation

# Why, for a person to read.
string reason

# The protective distances for the person who limits the speed most, in metres from the robot's
# volume: it stands still inside the first and runs at full speed outside the second.
# NaN until the robot is described.
float32 stop_distance
float32 slow_distance

# True while only the service safety/reset can end the stop.
bool latched

# The kind of thing that limits the speed. docs/modbus.md says what each value below means.
uint8 cause
uint8 CAUSE_NONE=0
uint8 CAUSE_PERSON=1
uint8 CAUSE_HIDDEN_PERSON=2
uint8 CAUSE_NOT_FREE=3
uint8 CAUSE_OBSTACLE=4
uint8 CAUSE_KEEP_OUT=5
uint8 CAUSE_DANGER=6
uint8 CAUSE_LATCHED=7
uint8 CAUSE_FAULT=8
uint8 CAUSE_NOT_CONFIRMED=9
uint8 CAUSE_RESUMING=10
uint8 CAUSE_SHUT_DOWN=11
uint8 CAUSE_RULE=12

# A sentence for each rule of the robot file that raises an alert now. Alerts do not limit the speed.
string[] alerts
