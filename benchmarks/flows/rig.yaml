agents:
  noop: {python: ../agents.py:noop}
  other: {python: ../agents.py:noop}

flows:
  fan_out:
    steps:
      all: {agent: noop, each: "${{ input }}"}
  approval:
    steps:
      draft: {agent: noop}
      approve: {wait: approval, needs: [draft], timeout: 7d}
      publish: {agent: noop, needs: [approve]}
