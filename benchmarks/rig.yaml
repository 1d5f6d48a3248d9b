agents:
  noop: {python: agents.py:noop}

flows:
  pipeline:
    steps:
      first: {agent: noop}
      second: {agent: noop, needs: [first]}
      third: {agent: noop, needs: [second]}
      fourth: {agent: noop, needs: [third]}
