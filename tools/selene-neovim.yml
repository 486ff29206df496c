base: lua51
globals:
  vim:
    any: true
  # The base library insists on a message.
  assert:
    args:
      - type: any
      - type: any
        required: false
