<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS gives a process 512 kB of shared memory to send from, which is less than one image, so
  images are sent again or lost. This gives it 16 MB. It is the sender's segment that counts.

  No UDP transport is listed, on purpose: one here would undo ROS_LOCALHOST_ONLY.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>rgbd_har_images</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="rgbd_har" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>rgbd_har_images</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
