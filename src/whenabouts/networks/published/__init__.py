"""The papers' backbones."""
