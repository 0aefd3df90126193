"""Skeletons from colour and depth: `estimator` is the stage.

For each silhouette, `framing` crops, `network` finds landmarks, `lifting` puts them in metres,
`body` makes our twenty joints of them and `trust` says how far to believe them. `stillness`
tells when none of that need be done again.
"""
