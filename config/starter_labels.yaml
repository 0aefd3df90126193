# Joins the labels of five public data sets into the starter model's. The first rule that fits wins.
# `stand` and `sit` come from still stretches instead: see docs/starter-model.md.
fall*: fall
walk: walk
carry: walk
sit_down: sit_down
stand_up: stand_up
lie_down: lie_down
pick_up: pick_up
bend: pick_up
"*wave": wave
call_cellphone: phone_call
drink: drink

# Too like a trained label to be taught as something else.
walk_in_place: drop
jog*: drop
vacuum: drop
pickup_throw: drop
eat: drop

"*": unknown
