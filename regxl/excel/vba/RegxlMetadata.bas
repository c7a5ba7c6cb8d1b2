' The formulas, totals rows and date formats of a range, as records for regxl/cells/metadata.py.
' It reads no cell outside the range and changes nothing, so a worksheet function may call it.
' Excel recalculates a function only when its arguments change, so other cells would give stale results.
Option Explicit
Option Private Module

' How many formulas are reported at each end of a run of filled-down copies.
Private Const RUN_END_ROWS As Long = 8
' Up to this size, reading a block's formulas is faster than bisecting it further.
Private Const SMALL_BLOCK_CELLS As Long = 32
Private Const DAYS_FROM_1900_TO_1904 As Long = 1462

' Date formats are read only in dateSample, a part of block.
Public Function ReadMetadata(ByVal block As Range, ByVal dateSample As Range) As Collection
    Dim records As New Collection, columnIndex As Long
    ' A protected sheet hides its formulas, and Value overflows on a number too large for its date format.
    ' The self-test fails if Excel reports no formulas or totals rows on an ordinary sheet.
    On Error Resume Next
    AddFormulas records, block
    AddTotalsRows records, block
    AddPivotTotals records, block
    For columnIndex = 1 To dateSample.Columns.Count
        AddDates records, dateSample.Cells(1, columnIndex).Resize(dateSample.Rows.Count, 1)
    Next columnIndex
    On Error GoTo 0
    If records.Count > 0 Then records.Add CreateRecord("dates sought", dateSample, Empty)
    If block.Worksheet.Parent.Date1904 Then records.Add Array("date offset", 1, 1, 1, 1, DAYS_FROM_1900_TO_1904)
    Set ReadMetadata = records
End Function

Private Function CreateRecord(ByVal recordType As String, ByVal area As Range, ByRef contents As Variant) As Variant
    CreateRecord = Array(recordType, area.Row, area.Column, area.Row + area.Rows.Count - 1, area.Column + area.Columns.Count - 1, contents)
End Function

' Bisects block, skipping the parts without formulas. SpecialCells would be faster, but it fails in a worksheet function.
Private Sub AddFormulas(ByVal records As Collection, ByVal block As Range)
    Dim allFormulas As Variant, rowCount As Long, columnCount As Long, half As Long
    allFormulas = block.HasFormula
    If IsNull(allFormulas) Then
        allFormulas = False
    ElseIf Not allFormulas Then
        Exit Sub
    End If
    rowCount = block.Rows.Count
    columnCount = block.Columns.Count
    If block.CountLarge <= SMALL_BLOCK_CELLS Then
        AddFormulaRecord records, block
    ElseIf columnCount > 1 Then
        half = columnCount \ 2
        AddFormulas records, block.Resize(rowCount, half)
        AddFormulas records, block.Cells(1, half + 1).Resize(rowCount, columnCount - half)
    ElseIf allFormulas Then
        AddRunEnds records, block
    Else
        half = rowCount \ 2
        AddFormulas records, block.Resize(half, 1)
        AddFormulas records, block.Cells(half + 1, 1).Resize(rowCount - half, 1)
    End If
End Sub

' block is one column of formulas. Filled-down copies are equal in R1C1 style, so a subtotal always starts a new run.
Private Sub AddRunEnds(ByVal records As Collection, ByVal block As Range)
    Dim formulas As Variant, rowCount As Long, rowIndex As Long, runStart As Long, recordStart As Long, isRunEnd As Boolean
    formulas = block.FormulaR1C1
    rowCount = block.Rows.Count
    runStart = 1
    recordStart = 1
    For rowIndex = 1 To rowCount
        isRunEnd = (rowIndex = rowCount)
        If Not isRunEnd Then isRunEnd = (formulas(rowIndex + 1, 1) <> formulas(rowIndex, 1))
        If isRunEnd Then
            If rowIndex - runStart >= 2 * RUN_END_ROWS Then
                AddFormulaRecord records, block.Cells(recordStart, 1).Resize(runStart + RUN_END_ROWS - recordStart, 1)
                recordStart = rowIndex - RUN_END_ROWS + 1
            End If
            runStart = rowIndex + 1
        End If
    Next rowIndex
    AddFormulaRecord records, block.Cells(recordStart, 1).Resize(rowCount - recordStart + 1, 1)
End Sub

' The record lists the cells column by column.
Private Sub AddFormulaRecord(ByVal records As Collection, ByVal block As Range)
    Dim formulas As Variant, flattened() As Variant, formula As Variant, i As Long
    formulas = block.Formula
    If Not IsArray(formulas) Then formulas = Array(formulas)
    ReDim flattened(0 To block.Rows.Count * block.Columns.Count - 1)
    For Each formula In formulas
        flattened(i) = formula
        i = i + 1
    Next formula
    records.Add CreateRecord("formulas", block, flattened)
End Sub

Private Sub AddTotalsRows(ByVal records As Collection, ByVal block As Range)
    Dim table As Object
    For Each table In block.Worksheet.ListObjects
        If table.ShowTotals Then
            If Not Application.Intersect(table.TotalsRowRange, block) Is Nothing Then records.Add CreateRecord("totals", table.TotalsRowRange, Empty)
        End If
    Next table
End Sub

Private Sub AddPivotTotals(ByVal records As Collection, ByVal block As Range)
    Dim pivot As Object, overlap As Range
    For Each pivot In block.Worksheet.PivotTables
        ' A PivotTable without values has no DataBodyRange.
        If pivot.DataFields.Count > 0 Then
            Set overlap = Application.Intersect(pivot.DataBodyRange, block)
            If Not overlap Is Nothing Then AddPivotRows records, overlap
        End If
    Next pivot
End Sub

' In every layout, a subtotal or grand total has fewer row items than a detail row.
Private Sub AddPivotRows(ByVal records As Collection, ByVal values As Range)
    Dim depths() As Long, maxDepth As Long, rowIndex As Long
    ReDim depths(1 To values.Rows.Count)
    For rowIndex = 1 To UBound(depths)
        If values.Cells(rowIndex, 1).PivotCell.PivotCellType <> xlPivotCellBlankCell Then depths(rowIndex) = values.Cells(rowIndex, 1).PivotCell.RowItems.Count
        If depths(rowIndex) > maxDepth Then maxDepth = depths(rowIndex)
    Next rowIndex
    For rowIndex = 1 To UBound(depths)
        If depths(rowIndex) < maxDepth Then records.Add CreateRecord("totals", values.Rows(rowIndex), Empty)
    Next rowIndex
End Sub

' Value2 gives a date as a plain number; only Value distinguishes them.
Private Sub AddDates(ByVal records As Collection, ByVal columnCells As Range)
    Dim values As Variant, cell As Variant, rowIndex As Long, runLength As Long
    values = columnCells.Value
    If Not IsArray(values) Then values = Array(values)
    For Each cell In values
        If VarType(cell) = vbDate Then
            runLength = runLength + 1
        ElseIf runLength > 0 Then
            records.Add CreateRecord("dates", columnCells.Cells(rowIndex - runLength + 1, 1).Resize(runLength, 1), Empty)
            runLength = 0
        End If
        rowIndex = rowIndex + 1
    Next cell
    If runLength > 0 Then records.Add CreateRecord("dates", columnCells.Cells(rowIndex - runLength + 1, 1).Resize(runLength, 1), Empty)
End Sub
