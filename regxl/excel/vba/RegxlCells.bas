' Reads cells and packs them for regxl/excel/wire.py. All of it is allowed inside a worksheet function.
' Saved templates keep their own copy of this, so a packed array only ever gains optional items at its end.
Option Explicit
Option Private Module

Public Const MAX_CELLS As Long = {{MAX_CELLS}}
' Up to this size, reading every cell is faster than searching for the end of the data.
Private Const SMALL_RANGE_CELLS As Long = 4096
' Value2 needs 16 contiguous bytes per cell, and 32-bit Excel has few large free blocks of memory.
Private Const MAX_CELLS_PER_READ As Long = 1048576
Private Const DATE_SAMPLE_ROWS As Long = 200

' Returns Python's result. On failure, returns an error value, with its message in the next cell if the formula spills.
Public Function CalculateFormula(ByVal formulaName As String, ByVal spills As Boolean, ByRef arguments As Variant) As Variant
    Dim packedArguments() As Variant, table As Variant, i As Long, errorValue As Variant
    On Error GoTo Failed
    ReDim packedArguments(0 To UBound(arguments))
    For i = 0 To UBound(arguments)
        If Not IsMissing(arguments(i)) Then packedArguments(i) = PackArgument(arguments(i))
    Next i
    table = CallPython(formulaName, packedArguments)
    If UBound(table, 1) = 1 And UBound(table, 2) = 1 Then
        CalculateFormula = table(1, 1)
    Else
        CalculateFormula = table
    End If
    Exit Function
Failed:
    errorValue = CVErr(IIf(Err.Number = ERROR_NO_PYTHON, xlErrName, xlErrValue))
    If spills Then
        CalculateFormula = Array(errorValue, Left$(Err.Description, 255))
    Else
        CalculateFormula = errorValue
    End If
End Function

Private Function PackArgument(ByRef argument As Variant) As Variant
    Dim packedAreas() As Variant, area As Range, i As Long
    If IsObject(argument) Then
        ReDim packedAreas(0 To argument.Areas.Count - 1)
        For Each area In argument.Areas
            packedAreas(i) = PackArea(area)
            i = i + 1
        Next area
        PackArgument = packedAreas
    ElseIf IsArray(argument) Then
        PackArgument = Array(Array("", 0, 0, 0, 0, Array(PackValues(argument))))
    Else
        PackArgument = argument
    End If
End Function

' Returns the sheet name, position and full size of area, then its used cells and their metadata.
' A command samples date formats around centerRow. A formula must be faster, so it samples only the header cells.
Public Function PackArea(ByVal area As Range, Optional ByVal isForCommand As Boolean = False, Optional ByVal centerRow As Long = 1) As Variant
    Dim block As Range, packedBlocks() As Variant, columnIndex As Long, dateSample As Range, firstRow As Long
    Set block = TrimToData(area)
    If block.CountLarge > MAX_CELLS Then
        RaiseError "The cells in use reach " & block.Cells(block.Rows.Count, block.Columns.Count).Address & ", which is more than the " & _
            MAX_CELLS \ 1000000 & " million that regxl reads in Excel. Clear any stray cell, or use: regxl compare FILE"
    End If
    If block.Rows.Count <= SMALL_RANGE_CELLS And block.CountLarge <= MAX_CELLS_PER_READ Then
        packedBlocks = Array(PackValues(block.Value2))
    Else
        ' Read by column, so that one long column neither pads the others nor exhausts 32-bit Excel's memory.
        ReDim packedBlocks(0 To block.Columns.Count - 1)
        For columnIndex = 0 To UBound(packedBlocks)
            packedBlocks(columnIndex) = PackValues(TrimToData(block.Cells(1, columnIndex + 1).Resize(block.Rows.Count, 1)).Value2)
        Next columnIndex
    End If
    If isForCommand Then
        firstRow = ClampCount(centerRow - DATE_SAMPLE_ROWS \ 2, ClampCount(block.Rows.Count - DATE_SAMPLE_ROWS + 1, block.Rows.Count))
        Set dateSample = block.Cells(firstRow, 1).Resize(ClampCount(DATE_SAMPLE_ROWS, block.Rows.Count), block.Columns.Count)
    Else
        Set dateSample = block.Resize(ClampCount(2, block.Rows.Count), ClampCount(2, block.Columns.Count))
    End If
    PackArea = Array(area.Worksheet.Name, area.Row, area.Column, area.Rows.Count, area.Columns.Count, packedBlocks, _
        ConvertToArray(ReadMetadata(block, dateSample)))
End Function

' Returns area without its trailing empty rows and columns, but at least its first cell.
' End, Find and SpecialCells would skip filtered rows, or fail in a worksheet function.
Public Function TrimToData(ByVal area As Range) As Range
    Dim usedCells As Range, block As Range
    Set block = area
    If block.CountLarge > SMALL_RANGE_CELLS Then
        Set usedCells = area.Worksheet.UsedRange
        Set block = area.Resize(ClampCount(usedCells.Row + usedCells.Rows.Count - area.Row, area.Rows.Count), _
            ClampCount(usedCells.Column + usedCells.Columns.Count - area.Column, area.Columns.Count))
        ' Cells outside the area can extend UsedRange, and must not change what is sent.
        Set block = block.Resize(FindLastNonEmpty(block, True, block.Rows.Count), FindLastNonEmpty(block, False, block.Columns.Count))
    End If
    Set TrimToData = block
End Function

' Returns value limited to the range from 1 to maxValue.
Private Function ClampCount(ByVal value As Long, ByVal maxValue As Long) As Long
    ClampCount = IIf(value < 1, 1, IIf(value > maxValue, maxValue, value))
End Function

' Returns the index of the last non-empty row or column, by binary search that tests the last index first.
Private Function FindLastNonEmpty(ByVal block As Range, ByVal byRow As Boolean, ByVal high As Long) As Long
    Dim low As Long, middle As Long, tail As Range
    low = 1
    middle = high
    Do While low < high
        If byRow Then
            Set tail = block.Cells(middle, 1).Resize(high - middle + 1, block.Columns.Count)
        Else
            Set tail = block.Cells(1, middle).Resize(block.Rows.Count, high - middle + 1)
        End If
        If Application.WorksheetFunction.CountA(tail) > 0 Then low = middle Else high = middle - 1
        middle = (low + high + 1) \ 2
    Loop
    FindLastNonEmpty = low
End Function

' Returns the height, the width, the numbers in column-major order, then the positions and values of the other cells.
' COM copies an array of Doubles as one block, but an array of Variants element by element.
Private Function PackValues(ByRef values As Variant) As Variant
    Dim numbers() As Double, nonNumericPositions() As Long, nonNumericValues() As Variant
    Dim cell As Variant, position As Long, nonNumericCount As Long, rowCount As Long, columnCount As Long
    If Not IsArray(values) Then
        PackValues = PackValues(Array(values))
        Exit Function
    End If
    GetDimensions values, rowCount, columnCount
    ReDim numbers(0 To rowCount * columnCount - 1)
    ReDim nonNumericPositions(0 To 15)
    ReDim nonNumericValues(0 To 15)
    For Each cell In values
        If VarType(cell) = vbDouble Then
            numbers(position) = cell
        Else
            If nonNumericCount > UBound(nonNumericValues) Then
                ReDim Preserve nonNumericPositions(0 To 2 * nonNumericCount)
                ReDim Preserve nonNumericValues(0 To 2 * nonNumericCount)
            End If
            nonNumericPositions(nonNumericCount) = position
            nonNumericValues(nonNumericCount) = cell
            nonNumericCount = nonNumericCount + 1
        End If
        position = position + 1
    Next cell
    If nonNumericCount = 0 Then
        PackValues = Array(rowCount, columnCount, numbers, Empty, Empty)
    Else
        ReDim Preserve nonNumericPositions(0 To nonNumericCount - 1)
        ReDim Preserve nonNumericValues(0 To nonNumericCount - 1)
        PackValues = Array(rowCount, columnCount, numbers, nonNumericPositions, nonNumericValues)
    End If
End Function

' Excel passes a constant or a calculated array of one row with a single dimension.
Private Sub GetDimensions(ByRef values As Variant, ByRef rowCount As Long, ByRef columnCount As Long)
    rowCount = UBound(values, 1) - LBound(values, 1) + 1
    On Error GoTo OneRow
    columnCount = UBound(values, 2) - LBound(values, 2) + 1
    Exit Sub
OneRow:
    columnCount = rowCount
    rowCount = 1
End Sub
