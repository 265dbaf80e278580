// What the Point Cloud Library does before a classifier, in the ways that it offers for each job.
// Usage: pcl_baseline people|fallen WIDTH HEIGHT FX FY CX CY. For each frame it reads a 3x4 pose and the depths, as floats
// in metres, and prints the processor's milliseconds.
#include <pcl/features/normal_3d.h>
#include <pcl/filters/voxel_grid.h>
#include <pcl/people/head_based_subcluster.h>
#include <pcl/segmentation/extract_clusters.h>

#include <cstdio>
#include <ctime>

using Point = pcl::PointXYZ;
using Cloud = pcl::PointCloud<Point>;

static Cloud::Ptr thinned(Cloud::Ptr cloud, float voxel) {
  Cloud::Ptr result(new Cloud);
  pcl::VoxelGrid<Point> grid;
  grid.setLeafSize(voxel, voxel, voxel);
  grid.setInputCloud(cloud);
  grid.filter(*result);
  return result;
}

static std::vector<pcl::PointIndices> clusters_of(Cloud::Ptr cloud, float gap, int least) {
  std::vector<pcl::PointIndices> clusters;
  pcl::EuclideanClusterExtraction<Point> extraction;
  extraction.setClusterTolerance(gap);
  extraction.setMinClusterSize(least);
  extraction.setInputCloud(cloud);
  if (!cloud->empty()) extraction.extract(clusters);
  return clusters;
}

// Its people module: voxels of 6 cm, no floor, clusters, and a split by heads. It wants y down.
static size_t people(Cloud::Ptr world) {
  Cloud::Ptr above(new Cloud), voxels = thinned(world, 0.06f);
  for (const Point& p : *voxels)
    if (p.z > 0.06f) above->emplace_back(p.x, -p.z, p.y);
  auto clusters = clusters_of(above, 0.12f, 30);
  Eigen::VectorXf floor = Eigen::Vector4f(0, -1, 0, 0);
  pcl::people::HeadBasedSubclustering<Point> splitter;
  splitter.setInputCloud(above);
  splitter.setGround(floor);
  splitter.setInitialClusters(clusters);
  splitter.setHeightLimits(0.8f, 2.3f);
  splitter.setMinimumDistanceBetweenHeads(0.3f);
  splitter.setSensorPortraitOrientation(false);
  std::vector<pcl::people::PersonCluster<Point>> found;
  splitter.subcluster(found);
  return found.size();
}

// Volkhardt's steps: voxels of 3 cm, the lowest 60 cm, normals, no floor, clusters.
static size_t fallen(Cloud::Ptr world) {
  Cloud::Ptr low(new Cloud), objects(new Cloud), voxels = thinned(world, 0.03f);
  for (const Point& p : *voxels)
    if (p.z < 0.6f) low->push_back(p);
  if (low->empty()) return 0;
  pcl::PointCloud<pcl::Normal> normals;
  pcl::NormalEstimation<Point, pcl::Normal> estimation;
  estimation.setKSearch(10);
  estimation.setInputCloud(low);
  estimation.compute(normals);
  for (size_t i = 0; i < low->size(); i++)
    if ((*low)[i].z > 0.1f || std::abs(normals[i].normal_z) < 0.94f) objects->push_back((*low)[i]);
  return clusters_of(objects, 0.06f, 60).size();
}

int main(int, char** words) {
  const int width = atoi(words[2]), height = atoi(words[3]);
  const float fx = atof(words[4]), fy = atof(words[5]), cx = atof(words[6]), cy = atof(words[7]);
  Eigen::Matrix<float, 3, 4, Eigen::RowMajor> pose;
  std::vector<float> depth(width * height);
  while (fread(pose.data(), 48, 1, stdin) && fread(depth.data(), 4 * depth.size(), 1, stdin)) {
    const clock_t start = clock();
    Cloud::Ptr world(new Cloud);
    world->reserve(depth.size());
    for (int v = 0; v < height; v++)
      for (int u = 0; u < width; u++)
        if (const float z = depth[v * width + u]; z > 0.3f && z <= 5.5f) {
          const Eigen::Vector3f p = pose * Eigen::Vector4f((u - cx) * z / fx, (v - cy) * z / fy, z, 1);
          world->emplace_back(p.x(), p.y(), p.z());
        }
    const size_t found = words[1][0] == 'p' ? people(world) : fallen(world);
    printf("%f %zu\n", 1000.0 * (clock() - start) / CLOCKS_PER_SEC, found);
  }
}
