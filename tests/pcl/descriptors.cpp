// Reads rows of x y z nx ny nz. Prints the Point Cloud Library's best time in seconds, then its ESF or every FPFH.
#include <pcl/features/esf.h>
#include <pcl/features/fpfh.h>
#include <pcl/point_types.h>

#include <ctime>
#include <iostream>

template <typename Signature, typename Estimator>
void report(Estimator &estimator) {
  pcl::PointCloud<Signature> signatures;
  double best = 1e9;
  for (int round = 0; round < 7; ++round) {
    const auto start = std::clock();
    estimator.compute(signatures);
    best = std::min(best, double(std::clock() - start) / CLOCKS_PER_SEC);
  }
  std::cout << best << "\n";
  for (const auto &signature : signatures)
    for (const float value : signature.histogram) std::cout << value << "\n";
}

int main(int, char **arguments) {
  const auto points = pcl::make_shared<pcl::PointCloud<pcl::PointXYZ>>();
  const auto normals = pcl::make_shared<pcl::PointCloud<pcl::Normal>>();
  for (float x, y, z, a, b, c; std::cin >> x >> y >> z >> a >> b >> c;) {
    points->emplace_back(x, y, z);
    normals->emplace_back(a, b, c);
  }
  if (std::string(arguments[1]) == "esf") {
    pcl::ESFEstimation<pcl::PointXYZ, pcl::ESFSignature640> esf;
    esf.setInputCloud(points);
    report<pcl::ESFSignature640>(esf);
  } else {
    pcl::FPFHEstimation<pcl::PointXYZ, pcl::Normal, pcl::FPFHSignature33> fpfh;
    fpfh.setInputCloud(points);
    fpfh.setInputNormals(normals);
    fpfh.setRadiusSearch(std::stod(arguments[2]));
    report<pcl::FPFHSignature33>(fpfh);
  }
}
