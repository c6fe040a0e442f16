// Brings a picture and its templates to forms that the library can compare, and compares them.
#pragma once

#include <map>

#include "commands.hpp"

namespace pixkern::cli {

class Search {
 public:
  /// Reads the templates and their masks, and refuses by name any that cannot be searched for. It
  /// borrows its arguments.
  Search(const MatchRequest& request, const Image& picture);

  /// For each pixel of the picture; it decides whether a GPU is worth starting.
  double products() const;
  Shape shape_of_scores() const { return templates_.front().scores; }

  /// If `scores` is given, it gets the map of the only template.
  std::vector<Match> run(Device device, std::optional<Image>* scores) const;

 private:
  /// What a template is compared with. The first three show the picture on black.
  enum class Form { luma, luma_thrice, colour, with_alpha };

  struct Template {
    /// A glyph's are its alpha.
    Image pixels;
    std::optional<Image> mask;
    Form form;
    Footprint window = {};
    Shape scores = {};

    bool is_glyph() const { return form == Form::with_alpha; }
  };

  Template prepare(const Image& pattern, std::optional<Image> mask) const;
  void add(Template pattern);
  Image convert(const Image& pixels, Form form, PixelType type, double gain) const;
  Image scores_of(const Template& pattern, Device device) const;

  const FindOptions& options_;
  const Image& picture_;
  bool is_grey_;
  bool is_transparent_;
  Form grey_form_ = Form::luma;
  std::vector<Template> templates_;
  std::map<Form, Image> forms_;
};

}  // namespace pixkern::cli
