#pragma once

#include <pixkern/alpha.hpp>
#include <pixkern/bilateral.hpp>
#include <pixkern/border.hpp>
#include <pixkern/contrast.hpp>
#include <pixkern/device.hpp>
#include <pixkern/error.hpp>
#include <pixkern/filter.hpp>
#include <pixkern/fourier.hpp>
#include <pixkern/image.hpp>
#include <pixkern/io.hpp>
#include <pixkern/kernel.hpp>
#include <pixkern/match.hpp>
#include <pixkern/named_filters.hpp>
#include <pixkern/names.hpp>
#include <pixkern/plan.hpp>
#include <pixkern/rearrange.hpp>
