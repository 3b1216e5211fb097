"""From instances to the clusters that each tile may show: transform, cull and bin."""
