# Everyone in one depth image. An empty list means "I looked and saw nobody"; silence means
# "I cannot see".

# The depth image's stamp and optical frame.
std_msgs/Header header

Silhouette[] silhouettes

# A point's height above the floor is the dot product of this and (x, y, z, 1). NaN while no floor
# is known.
float32[4] floor
