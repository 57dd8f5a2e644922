// RUN: tenon-opt %s -p 'tenon-assume-range{dim=n min=2 max=64},tenon-canonicalize' | filecheck %s

// CHECK-LABEL: @main(
// CHECK-SAME: #tenon.condition<2 at_most n,
// CHECK-SAME: #tenon.condition<n at_most 64,
// CHECK-NEXT: %0 = tenon.dims %x values = [dim(0, 0), dim(0, 0), 9, min(dim(0, 0), 8)] shape = [4]
// CHECK-NEXT: return %0 :
func.func @main(%x: tensor<?xf32, #tenon.dims<n>>) -> tensor<4xi64> {
  %0 = tenon.dims %x values = [min(dim(0, 0), 512), max(dim(0, 0), 1), if_less(dim(0, 0), 2, 7, 9), min(dim(0, 0), 8)] shape = [4] : (tensor<?xf32, #tenon.dims<n>>) -> tensor<4xi64>
  return %0 : tensor<4xi64>
}
