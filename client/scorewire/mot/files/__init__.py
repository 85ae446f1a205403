"""The files of MOTChallenge and KITTI, each read by its own layout."""
