"""The five representations of a hippocampus: mesh, point cloud, mask, texture and ROI."""
