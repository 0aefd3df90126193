# `source env.sh`, after `make setup`: har, python, rclpy, rgbd_har.msg and the node executables.
_har_root=$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")" && pwd)
_har_env=$_har_root/${HAR_ENV:-.venv}

if [ -f "$_har_env/ros/install/local_setup.sh" ]; then
    export AMENT_PREFIX_PATH=$_har_env${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}
    export PATH=$_har_env/ros/install/lib/rgbd_har:$_har_env/bin:$PATH
    COLCON_CURRENT_PREFIX=$_har_env/ros/install
    . "$COLCON_CURRENT_PREFIX/local_setup.sh"
    # The clone comes first, so an edit needs no rebuild.
    export PYTHONPATH=$_har_root:$PYTHONPATH
    unset _har_root _har_env
else
    echo "env.sh: run 'make setup' in $_har_root first" >&2
    false
fi
