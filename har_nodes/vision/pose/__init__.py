"""Skeletons from colour and depth: `network` finds landmarks, `lifting` puts them in metres,
`body` makes our twenty joints of them, and `estimator` is the stage that joins the three.
"""
