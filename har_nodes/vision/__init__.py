"""From depth and colour images to silhouettes and skeletons."""
