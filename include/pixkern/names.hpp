// The words for each enumeration, as the command line and Python spell them.
#pragma once

#include <string_view>

#include <pixkern/bilateral.hpp>
#include <pixkern/jpeg.hpp>
#include <pixkern/match.hpp>
#include <pixkern/named_filters.hpp>

namespace pixkern {

template <class Value>
struct Named {
  std::string_view name;
  Value value;
};

inline constexpr Named<Border> kBorderNames[] = {{"constant", Border::constant},
                                                 {"replicate", Border::replicate},
                                                 {"reflect", Border::reflect},
                                                 {"mirror", Border::mirror},
                                                 {"wrap", Border::wrap}};
inline constexpr Named<Extent> kExtentNames[] = {
    {"same", Extent::same}, {"valid", Extent::valid}, {"full", Extent::full}};
inline constexpr Named<Rounding> kRoundingNames[] = {{"nearest", Rounding::nearest},
                                                     {"toward_zero", Rounding::toward_zero}};
inline constexpr Named<Method> kMethodNames[] = {
    {"auto", Method::automatic}, {"direct", Method::direct}, {"fft", Method::fft}};
inline constexpr Named<Axis> kAxisNames[] = {{"x", Axis::x}, {"y", Axis::y}};
inline constexpr Named<Window> kWindowNames[] = {{"square", Window::square},
                                                 {"disc", Window::disc}};
inline constexpr Named<Distance> kDistanceNames[] = {
    {"l2", Distance::l2}, {"l1", Distance::l1}, {"channelwise", Distance::channelwise}};
inline constexpr Named<Score> kScoreNames[] = {{"cc", Score::cc},   {"ncc", Score::ncc},
                                               {"zcc", Score::zcc}, {"zncc", Score::zncc},
                                               {"ssd", Score::ssd}, {"nssd", Score::nssd}};
inline constexpr Named<jpeg::Order> kOrderNames[] = {{"natural", jpeg::Order::natural},
                                                     {"zigzag", jpeg::Order::zigzag}};
inline constexpr Named<jpeg::Component> kComponentNames[] = {
    {"y", jpeg::Component::y}, {"cb", jpeg::Component::cb}, {"cr", jpeg::Component::cr}};
inline constexpr Named<jpeg::Subsampling> kSubsamplingNames[] = {{"444", jpeg::Subsampling::yuv444},
                                                                 {"422", jpeg::Subsampling::yuv422},
                                                                 {"420", jpeg::Subsampling::yuv420},
                                                                 {"grey", jpeg::Subsampling::grey}};
/// The real ones, which filters take.
inline constexpr Named<PixelType> kPixelTypeNames[] = {{"uint8", PixelType::uint8},
                                                       {"uint16", PixelType::uint16},
                                                       {"int16", PixelType::int16},
                                                       {"int32", PixelType::int32},
                                                       {"float32", PixelType::float32}};

}  // namespace pixkern
