agents:
  locate: {python: wrapper.py:locate}
