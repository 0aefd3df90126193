# One person's features, as a classifier takes them.
uint32 track_id

# A hash of every upstream setting, so that a classifier knows its own features.
string kind

# Their number, meaning and units are the method's. NaN if the person cannot be described.
float32[] values
