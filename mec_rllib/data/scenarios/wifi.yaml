# The phone, edge GPU and cloud of `4g`, over Wi-Fi and fixed broadband.
base: 4g
system: network
nodes:
  # The Wi-Fi radio in Android's power profile for the Pixel 2 XL (device/google/taimen): 350 and 125 mA at 3.7 V.
  phone: {send_w: 1.3, receive_w: 0.46}
links:
  # The world's means for fixed broadband in September 2020, as my-financial-wealth.com quotes them (25 October 2020):
  # 45.74 Mbit/s up, 85.73 down and 21 ms there and back. It is our assumption that Wi-Fi does not slow them.
  up:   {bps: 4.6e+7, latency_s: 0.0105}
  down: {bps: 8.6e+7, latency_s: 0.0105}
