// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{expected 'replica' or a dimension like 'd0'}}
#layout = #tile.shared_layout<[4:row*1], swizzle = 0>

// -----

// expected-error @+1 {{expected 'replica' or a dimension like 'd0'}}
#layout = #tile.shared_layout<[4:dx*1], swizzle = 0>

// -----

// expected-error @+1 {{a digit's extent and stride run from 1 to 16777216}}
#layout = #tile.fragment_layout<registers = [], threads = [0:replica]>

// -----

// expected-error @+1 {{a digit's extent and stride run from 1 to 16777216}}
#layout = #tile.shared_layout<[4:d0*16777217], swizzle = 0>

// -----

// expected-error @+1 {{expected 'registers'}}
#layout = #tile.fragment_layout<threads = [32:d0*1]>

// -----

// expected-error @+1 {{'tile.target' must be a string}}
module attributes {tile.target = 90} {}

// -----

// expected-error @+1 {{unknown target 'sm_10'; the known targets are sm_80, sm_86, sm_89, sm_90a, sm_100, sm_120}}
module attributes {tile.target = "sm_10"} {}

// -----

// expected-error @+1 {{unknown attribute 'tile.speed'}}
module attributes {tile.speed = 1} {}

// -----

// expected-error @+1 {{'tile.prefetch' must be a non-negative i64}}
module attributes {tile.prefetch = -1} {}

// -----

// expected-error @+1 {{'tile.prefetch' must be a non-negative i64}}
module attributes {tile.prefetch = "two"} {}

// -----

// expected-error @+1 {{'tile.shared_bytes' must be a non-negative i64}}
module attributes {tile.shared_bytes = 8 : i32} {}

// -----

// expected-error @+1 {{'tile.name' on argument 1 must be a string}}
func.func private @name(f32, f32 {tile.name = 1})

// -----

// expected-error @+1 {{'tile.size' on argument 0 is unknown; an author can write 'tile.name', 'tile.dims' and 'tile.alignment'}}
func.func private @unknown(memref<8xf32> {tile.size = 8})

// -----

// expected-error @+1 {{'tile.alignment' on argument 0 needs a tensor, but the type is 'f32'}}
func.func private @scalar(f32 {tile.alignment = 4})

// -----

// expected-error @+1 {{'tile.dims' on argument 0 must list a string for each size; the rank is 2}}
func.func private @too_few_dims(memref<?x?xf32> {tile.dims = ["M"]})

// -----

// expected-error @+1 {{'tile.dims' on argument 0 must list a string for each size; the rank is 2}}
func.func private @number_in_dims(memref<?x?xf32> {tile.dims = ["M", 4]})

// -----

// expected-error @+1 {{'tile.dims' on argument 0 must list a string for each size; the rank is 1}}
func.func private @dims_not_a_list(memref<?xf32> {tile.dims = "M"})

// -----

// expected-error @+1 {{'tile.alignment' on argument 0 must be a power of two from 4 to 16}}
func.func private @below_element(memref<?xf32> {tile.alignment = 2})

// -----

// expected-error @+1 {{'tile.alignment' on argument 0 must be a power of two from 2 to 16}}
func.func private @no_power_of_two(memref<?xf16> {tile.alignment = 12})

// -----

// expected-error @+1 {{'tile.alignment' on argument 0 must be a power of two from 1 to 16}}
func.func private @no_number(memref<?xi8> {tile.alignment = "16"})

// -----

// expected-error @+1 {{'tile.defaults' must map names to numbers}}
func.func private @list_of_defaults() attributes {tile.defaults = [1]}

// -----

// expected-error @+1 {{'tile.defaults' must map names to numbers}}
func.func private @text_as_default() attributes {tile.defaults = {M = "many"}}

// -----

// expected-error @+1 {{'tile.called' must be true or false}}
func.func private @counted_calls() attributes {tile.called = 2}
