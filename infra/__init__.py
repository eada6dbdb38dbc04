"""The stack off the cloud: the sandbox, the emulator, and the generated parts of the template."""
