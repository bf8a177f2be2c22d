"""Records what NVIDIA's driver and chip do where no snippet can ask. It uses nothing of assay's."""
